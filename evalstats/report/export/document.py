"""A review as one HTML document."""

from dataclasses import replace

from evalstats.report.exhibits import framing
from evalstats.report.exhibits.catalogue import judge_exhibits, review_exhibits, suite_exhibits
from evalstats.report.exhibits.examples import broken_examples, has_outcome, starred_examples
from evalstats.report.exhibits.forest import changes_exhibit
from evalstats.report.text import health, marks, narrative, provenance, words
from evalstats.report.writers import html
from evalstats.review import Review, advice

_EXAMPLES, _UNFOLDED = 500, 3
_PASSAGES = 3


def html_report(review: Review, *, texts: bool = True) -> bytes:
    """One page that needs no script and no other file, and prints well.

    Without `texts` it quotes no prompt, output or training text, nor any tag or comment.
    """
    exhibits, comparison = review_exhibits(review, texts=texts), review.comparison
    # The headline stands just above, so these two need not repeat it.
    exhibits["changes"] = replace(exhibits["changes"], title=review.display.title)
    exhibits["table"] = replace(exhibits["table"], title="Counts and tests")
    leaks = [exhibits.pop(name) for name in ("contamination", "leaks") if name in exhibits]
    leaked = [item for item in review.scan.items if item.flag == "leaked"] if review.scan else []
    return html.page(
        "report.html",
        decision=marks.decision_view(review),
        colour=narrative.colour(review),
        headline=narrative.headline(review),
        findings=[
            *narrative.gate_line(review),
            *narrative.findings(review),
            *narrative.regression_patterns(review, texts=texts),
        ],
        step=advice.next_step(review),
        context=framing.subtitle(review),
        charts=html.pictures(exhibits.values()),
        broken=int(has_outcome(review.items, "broken").sum()),
        texts=texts,
        patterns=narrative.pattern_sentences(review, review.explainer.everything(), texts=texts),
        tags=marks.tags_line(review) if texts else "",
        starred=starred_examples(review) if texts else [],
        unfolded=_UNFOLDED,
        examples=broken_examples(review, _EXAMPLES) if texts and review.has_texts else [],
        contamination=html.pictures(leaks),
        not_screened=words.STATUSES["not_screened"],
        passages=[(item, words.FLAGS[item.flag].label) for item in leaked[:_PASSAGES] if texts],
        sections={
            "The suite as one score": html.pictures(
                suite_exhibits(review).values() if comparison.overall else []
            ),
            "Judges": html.pictures(judge_exhibits(review).values()),
        },
        caveats=health.caveats(review),
        rule=framing.verdict_rule(review),
        verdicts=words.ROW_VERDICTS,
        settings=provenance.described_settings(review.settings, review.decision.rows),
        inputs=provenance.inputs_exhibit(provenance.input_files(review)),
    )


def notebook_cell(review: Review) -> str:
    """The chart of changes, whose title is the verdict, and then the reasons and the next step."""
    sentences = [*narrative.findings(review), f"Next: {advice.next_step(review)}"]
    return html.cell(html.pictures([changes_exhibit(review)]), sentences)
