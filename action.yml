name: editcast check
description: Fail a pull request when a translated string is broken or wrong
branding:
  icon: check-circle
  color: green

inputs:
  paths:
    description: Files or directories, one per line. By default, those in editcast.toml, or else the working directory.
    default: ""
  base:
    description: Check only the strings that changed since this commit, such as the pull request's base SHA.
    default: ""
  meaning:
    description: '"true" also checks the meaning, with a 549 MB model that is cached. This overrides editcast.toml.'
    default: "false"
  format:
    description: github, sarif, junit, jsonl or text.
    default: github
  output:
    description: Write the findings to this file.
    default: ""
  arguments:
    description: Further arguments of `editcast check`, one per line.
    default: ""
  working-directory:
    description: The directory to run in.
    default: .

# Inputs reach the shell only through `env`, so they are never parsed as code.
runs:
  using: composite
  steps:
    - name: Compute the cache keys
      id: keys
      shell: bash
      # The ref may be a branch, so the keys hash the contents.
      run: |
        cd "$GITHUB_ACTION_PATH"
        build=$(find Cargo.toml Cargo.lock crates -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
        model=$(git hash-object --stdin <crates/model-neural/neural.model)
        {
          echo "build=$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-}-$build"
          echo "model=$model"
          echo "results=$(date +%s)-$RANDOM"
        } >>"$GITHUB_OUTPUT"

    - name: Restore the binary
      id: binary
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/editcast/bin
        key: editcast-binary-${{ steps.keys.outputs.build }}

    - name: Build editcast
      if: steps.binary.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        toolchain=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
        rustup toolchain install "$toolchain" --profile minimal --no-self-update
        cargo "+$toolchain" install --locked --force --path crates/editcast --root "$RUNNER_TEMP/editcast"

    # Saved at once, since `actions/cache` saves nothing when the check fails the job.
    - name: Save the binary
      if: steps.binary.outputs.cache-hit != 'true'
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/editcast/bin
        key: ${{ steps.binary.outputs.cache-primary-key }}

    - name: Restore the model
      id: model
      if: inputs.meaning == 'true'
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/editcast/neural.model
        key: editcast-model-${{ steps.keys.outputs.model }}

    - name: Download the model
      if: inputs.meaning == 'true' && steps.model.outputs.cache-hit != 'true'
      shell: bash
      run: |
        "$RUNNER_TEMP/editcast/bin/editcast" model neural --with-encoder -o "$RUNNER_TEMP/editcast/neural.model"

    - name: Save the model
      if: inputs.meaning == 'true' && steps.model.outputs.cache-hit != 'true'
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/editcast/neural.model
        key: ${{ steps.model.outputs.cache-primary-key }}

    - name: Restore the results
      id: results
      if: inputs.meaning == 'true'
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/editcast/results
        key: editcast-results-${{ steps.keys.outputs.model }}-${{ steps.keys.outputs.results }}
        restore-keys: editcast-results-${{ steps.keys.outputs.model }}-

    - name: Check the translations
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_MEANING: ${{ inputs.meaning }}
        INPUT_FORMAT: ${{ inputs.format }}
        INPUT_OUTPUT: ${{ inputs.output }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
      run: |
        arguments=("--format=$INPUT_FORMAT" "--meaning=$INPUT_MEANING")
        append_lines() {
          while IFS= read -r line; do
            if [[ -n $line ]]; then arguments+=("$line"); fi
          done <<<"$1"
        }
        if [[ -n $INPUT_OUTPUT ]]; then arguments+=("--output=$INPUT_OUTPUT"); fi
        if [[ -n $INPUT_BASE ]]; then
          # The default checkout is shallow. A full clone must not become shallow by this fetch.
          if ! git rev-parse --quiet --verify --end-of-options "$INPUT_BASE^{commit}" >/dev/null; then
            depth=()
            if [[ $(git rev-parse --is-shallow-repository) == true ]]; then depth=(--depth=1); fi
            git fetch --quiet --no-tags ${depth[@]+"${depth[@]}"} --end-of-options origin "$INPUT_BASE"
            INPUT_BASE=FETCH_HEAD
          fi
          arguments+=("--base=$INPUT_BASE")
        fi
        append_lines "$INPUT_ARGUMENTS"
        arguments+=(--)
        append_lines "$INPUT_PATHS"
        export EDITCAST_MODEL="$RUNNER_TEMP/editcast/neural.model"
        export EDITCAST_CACHE_DIR="$RUNNER_TEMP/editcast/results"
        "$RUNNER_TEMP/editcast/bin/editcast" check "${arguments[@]}"

    - name: Save the results
      if: always() && steps.results.outcome == 'success'
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/editcast/results
        key: ${{ steps.results.outputs.cache-primary-key }}
