//! Renders the section on the choice of an engine.

use maud::{Html, html};

use super::EngineSection;
use crate::job::page::{format_count, format_percent};

impl EngineSection {
    /// Lists at most `max_segment_count` of the recommendations.
    pub(in crate::job) fn render(&self, max_segment_count: usize) -> Html {
        html! {
            @if !self.verdicts.is_empty() {
                h2 { "Which engine to use" }
                @for verdict in &self.verdicts { p { b { (verdict.format_advice()) } } }
                p { "These are the sources that several engines have translated. The totals count each translation." }
                (self.render_comparisons())
                (self.render_recommendations(max_segment_count))
            }
        }
    }

    fn render_comparisons(&self) -> Html {
        let has_post_edits = self.comparisons.iter().any(|comparison| comparison.hter.is_some());
        html! {
            div .scroll-container { table .list {
                tr {
                    th .text { "Languages" } th .text { "Engine" } th { "Sources" } th { "Predicted editing" } th { "Points above the mean" }
                    @if has_post_edits { th { "Post-edits" } th { "Real editing" } }
                }
                @for comparison in &self.comparisons {
                    tr {
                        td .text { (comparison.langs) } td .text { bdi { (comparison.engine) } } td { (format_count(comparison.source_count)) }
                        td { (format_percent(comparison.predicted_hter)) }
                        td { (format!("{:+.1}", 100.0 * comparison.excess)) @if let Some(margin) = comparison.margin { (format!(" ± {:.1}", 100.0 * margin)) } }
                        @if has_post_edits { td { (format_count(comparison.post_edit_count)) } td { (format_percent(comparison.hter)) } }
                    }
                }
            } }
        }
    }

    fn render_recommendations(&self, max_segment_count: usize) -> Html {
        let recommendations = self.recommendations.iter().take(max_segment_count);
        let recommendations = Vec::from_iter(recommendations.filter(|recommendation| {
            format_percent(recommendation.predicted_hter)
                != format_percent(recommendation.runner_up_hter)
        }));
        html! {
            @if let Some(first) = recommendations.first() {
                h2 { "Where the engines' predictions differ most" }
                div .scroll-container { table .list {
                    tr { th .text { "Segment" } th .text { "Predicted best" } th { "Editing" } th { "Next best" } @if first.source.is_some() { th .text { "Source" } } }
                    @for recommendation in recommendations {
                        tr {
                            td .text { bdi { (recommendation.id) } } td .text { bdi { (recommendation.engine) } }
                            td { (format_percent(recommendation.predicted_hter)) } td { (format_percent(recommendation.runner_up_hter)) }
                            @if let Some(source) = &recommendation.source { td .text { div dir="auto" { (source) } } }
                        }
                    }
                } }
            }
        }
    }
}
