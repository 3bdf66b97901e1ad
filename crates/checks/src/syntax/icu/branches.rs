//! Expands an ICU message into one pair of complete sentences for each branch of the MT.
//!
//! The pairs cover each branch, not each combination of branches: the arguments that do not enclose
//! the branch take `other`. Their number is therefore linear in the number of branches.

use std::{collections::BTreeSet, ops::Range};

use editcast_record::{Finding, Language, MessageSyntax, PluralForm, PluralRules, Segment};

use super::{
    rendering::SpanMap,
    tree::{Node, Select, list_selects},
};
use crate::syntax::mismatch::Sides;

pub(super) const MAX_BRANCH_PAIRS: usize = 64;

/// One branch of an ICU message as a complete sentence, paired with the source sentence that the same
/// values select.
#[derive(Clone, Debug)]
pub struct BranchPair {
    /// The keys that lead to the branch, such as `few` or `female,other`.
    pub label: String,
    /// The two sentences, with `#` written as `{name}`.
    pub segment: Segment,
    source_map: SpanMap,
    mt_map: SpanMap,
    /// The range of the branch's text in the MT.
    pub(in crate::syntax) body_span: Option<Range<usize>>,
    /// The lowercase names of the plural arguments for which a single number selects the branch.
    pub(in crate::syntax) single_number_names: Vec<String>,
}

impl BranchPair {
    /// Maps a byte range of this pair's source to the whole source.
    pub fn map_source_span(&self, span: Range<usize>) -> Range<usize> {
        self.source_map.map_span(span)
    }

    /// Maps a byte range of this pair's MT to the whole MT.
    pub fn map_mt_span(&self, span: Range<usize>) -> Range<usize> {
        self.mt_map.map_span(span)
    }

    /// Maps the spans of a finding in this pair to the whole texts.
    pub fn map_finding(&self, finding: Finding) -> Finding {
        Finding {
            source_span: finding.source_span.map(|span| self.map_source_span(span)),
            mt_span: finding.mt_span.map(|span| self.map_mt_span(span)),
            ..finding
        }
    }
}

/// A branch of an MT argument, and the values that select it.
struct Choice<'n, 'a> {
    select: &'n Select<'a>,
    branch_index: usize,
    /// Empty for `select`.
    numbers: Vec<u32>,
}

struct Splitter<'n, 'a> {
    segment: &'n Segment,
    syntax: MessageSyntax,
    trees: Sides<&'n [Node<'a>]>,
    /// The choices that lead to the current branch.
    path: Vec<Choice<'n, 'a>>,
    /// The branches of the MT sentence of each pair, to skip equal sentences.
    rendered_combinations: BTreeSet<Vec<usize>>,
    visited_leaf_count: usize,
    pairs: Vec<BranchPair>,
}

#[derive(Default)]
struct Sentence {
    text: String,
    span_map: SpanMap,
    /// The start offset of each selected branch.
    branch_offsets: Vec<usize>,
}

pub(super) fn split_trees(
    segment: &Segment,
    syntax: MessageSyntax,
    trees: Sides<&[Node]>,
) -> Vec<BranchPair> {
    if list_selects(trees.source).is_empty() && list_selects(trees.mt).is_empty() {
        return Vec::new();
    }
    let mut splitter = Splitter {
        segment,
        syntax,
        trees,
        path: Vec::new(),
        rendered_combinations: BTreeSet::new(),
        visited_leaf_count: 0,
        pairs: Vec::new(),
    };
    splitter.visit_branches(trees.mt);
    splitter.pairs
}

impl<'n, 'a> Splitter<'n, 'a> {
    fn is_flutter(&self) -> bool {
        self.syntax == MessageSyntax::Arb
    }

    fn visit_branches(&mut self, nodes: &'n [Node<'a>]) {
        let mut is_leaf = true;
        for node in nodes {
            let Node::Select(select) = node else { continue };
            is_leaf = false;
            for branch_index in 0..select.branches.len() {
                if self.visited_leaf_count >= MAX_BRANCH_PAIRS {
                    return;
                }
                let numbers = select.plural_type.map(|plural_type| {
                    PluralRules::load(self.segment.context.target_lang.as_ref(), plural_type)
                        .collect_numbers(&select.list_selectors(self.is_flutter()), branch_index)
                });
                self.path.push(Choice {
                    select,
                    branch_index,
                    numbers: numbers.unwrap_or_default(),
                });
                self.visit_branches(&select.branches[branch_index].nodes);
                self.path.pop();
            }
        }
        if is_leaf {
            self.visited_leaf_count += 1;
            self.push_pair();
        }
    }

    fn push_pair(&mut self) {
        let context = &self.segment.context;
        let mut mt = Sentence::default();
        let mt_message = self.segment.mt.as_deref().unwrap_or_default();
        self.render_nodes(self.trees.mt, mt_message, context.target_lang.as_ref(), &mut mt);
        if !self.rendered_combinations.insert(mt.branch_offsets) {
            return;
        }
        let mut source = Sentence::default();
        let source_language = context.source_lang.as_ref();
        self.render_nodes(self.trees.source, &self.segment.source, source_language, &mut source);
        let plural_choices = self.path.iter().filter(|choice| choice.select.plural_type.is_some());
        let get_form = |choice: &Choice| PluralForm::from_numbers(&choice.numbers);
        let single_number_choices =
            plural_choices.clone().filter(|choice| get_form(choice) == PluralForm::SingleNumber);
        let branches = self.path.iter().map(|choice| &choice.select.branches[choice.branch_index]);
        let keys = Vec::from_iter(branches.clone().map(|branch| branch.key));
        self.pairs.push(BranchPair {
            label: if keys.is_empty() { "other".into() } else { keys.join(",") },
            segment: Segment {
                id: self.segment.id.clone(),
                source: source.text,
                mt: Some(mt.text),
                tokenized: self.segment.tokenized,
                syntax: Some(self.syntax),
                plural_form: (single_number_choices.clone().chain(plural_choices).next())
                    .map(get_form),
                context: context.clone(),
                client: self.segment.client.clone(),
                // The log-probabilities describe the whole MT.
                mt_logprobs: Vec::new(),
                features: self.segment.features.clone(),
            },
            source_map: source.span_map,
            mt_map: mt.span_map,
            body_span: { branches }.next_back().map(|branch| branch.body_span.clone()),
            single_number_names: single_number_choices
                .map(|choice| choice.select.name.to_lowercase())
                .collect(),
        });
    }

    /// Returns the index of the branch of `select`, an argument of `message`, for the current path.
    fn select_branch(&self, select: &Select, message: &str, language: Option<&Language>) -> usize {
        if let Some(choice) = self.path.iter().find(|choice| std::ptr::eq(choice.select, select)) {
            return choice.branch_index;
        }
        let same_argument = self.path.iter().rfind(|choice| {
            choice.select.name == select.name && choice.select.plural_type == select.plural_type
        });
        let index = same_argument.and_then(|choice| match select.plural_type {
            Some(plural_type) => {
                let bodies =
                    select.branches.iter().map(|branch| &message[branch.body_span.clone()]);
                PluralRules::load(language, plural_type).select_source_text(
                    &select.list_selectors(self.is_flutter()),
                    &Vec::from_iter(bodies),
                    &choice.numbers,
                )
            }
            None => {
                let key = choice.select.branches[choice.branch_index].key;
                select.branches.iter().position(|branch| branch.key == key)
            }
        });
        index.unwrap_or(select.other_index)
    }

    fn render_nodes(
        &self,
        nodes: &[Node],
        message: &str,
        language: Option<&Language>,
        sentence: &mut Sentence,
    ) {
        for node in nodes {
            let Sentence { text, span_map, .. } = sentence;
            match node {
                Node::Text(span) | Node::Argument { span, .. } => {
                    span_map.push_part(text, &message[span.clone()], span.clone());
                }
                Node::Count { name, span } => {
                    span_map.push_part(text, &format!("{{{name}}}"), span.clone());
                }
                Node::Select(select) => {
                    let branch = &select.branches[self.select_branch(select, message, language)];
                    sentence.branch_offsets.push(branch.body_span.start);
                    self.render_nodes(&branch.nodes, message, language, sentence);
                }
            }
        }
    }
}
