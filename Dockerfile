FROM rust:1.100-bookworm AS build
COPY . /source
RUN cargo install --locked --path /source/crates/editcast --root /usr/local

FROM debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --home-dir /data editcast
COPY --from=build /usr/local/bin/editcast /usr/local/bin/
USER editcast
WORKDIR /data
# The workspace, and the encoder's download.
VOLUME /data
ENV EDITCAST_LISTEN=0.0.0.0:8471
EXPOSE 8471
ENTRYPOINT ["editcast"]
CMD ["serve"]
