"""From a corpus's own mentions to the flat spans of a study: choose labels, merge, flatten."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from befund.corpus.sentence import Mention, Sentence, Span
from befund.errors import BefundError, raise_problems


@dataclass(frozen=True)
class LabelRule:
    """Labels that it does not name go if it maps or keeps some and drops none."""

    map: dict[str, str] = field(default_factory=dict)
    keep: Sequence[str] = ()
    drop: Sequence[str] = ()
    merge: Sequence[str] = ()  # Attributes that join the entity they are linked to.
    priority: Sequence[str] = ()  # New labels that win an overlap, the strongest first.

    def new_labels(self, known: Iterable[str]) -> dict[str, str]:
        known = sorted(known)
        raise_problems(
            [
                f"the label '{label}' never occurs; these do: {', '.join(known[:60])}"
                for label in (*self.map, *self.keep, *self.drop, *self.merge)
                if label not in known
            ]
        )
        others = known if self.drop or not (self.map or self.keep) else self.keep
        new = {
            label: label for label in others if label not in (*self.drop, *self.merge)
        } | self.map
        if unknown := [label for label in self.priority if label not in new.values()]:
            names = ", ".join(sorted(set(new.values())))
            raise BefundError(f"`priority` names '{unknown[0]}'; the new labels are: {names}")
        return new


def mentions_of(sentence: Sentence) -> list[Mention]:
    if sentence.mentions is None:
        return [Mention(*span, number, []) for number, span in enumerate(sentence.spans)]
    return sentence.mentions


def count_mentions(sentences: Iterable[Sentence]) -> Counter[str]:
    return Counter(m.label for s in sentences for m in (s.mentions or s.spans))


def align(sentences: list[Sentence], rule: LabelRule, notes: Counter[str]) -> list[Sentence]:
    """A whole corpus with its final spans, each sentence knowing which labels it annotates."""
    new = rule.new_labels(count_mentions(sentences))
    annotated = sorted(set(new.values()))
    if rule.merge and not any(m.links for s in sentences for m in s.mentions or []):
        raise BefundError("`merge` needs relations between entities, and the corpus has none")
    aligned = []
    for sentence in sentences:
        spans = sentence.spans
        if sentence.mentions or (spans and rule != LabelRule()):
            chosen = _merge(mentions_of(sentence), new, rule.merge, notes)
            spans = flatten(chosen, notes, rule.priority)
        aligned.append(sentence._replace(spans=spans, mentions=None, annotated=annotated))
    return aligned


def flatten(spans: Sequence[Span], notes: Counter[str], priority: Sequence[str] = ()) -> list[Span]:
    """Of spans that overlap, that with priority stays, then the longest, then the first."""

    def rank(span: Span) -> tuple[int, int, Span]:
        strength = priority.index(span.label) if span.label in priority else len(priority)
        return strength, span.start - span.end, span

    distinct = set(spans)
    notes["dropped: repeated span"] += len(spans) - len(distinct)
    kept, taken = [], set[int]()
    for span in sorted(distinct, key=rank):
        if taken.isdisjoint(words := range(span.start, span.end)):
            taken.update(words)
            kept.append(span)
        else:
            notes["dropped: overlapping span"] += 1
    return sorted(kept)


def _merge(
    mentions: list[Mention], new: dict[str, str], attributes: Sequence[str], notes: Counter[str]
) -> list[Span]:
    """An entity's parts fuse, over any gap, unless a part of another entity lies between."""
    heads = [mention for mention in mentions if mention.label in new]
    parts = [(Span(m.start, m.end, new[m.label]), m.entity, False) for m in heads]
    for mention in (mention for mention in mentions if mention.label not in new):
        owners = {link for link in mention.links if link.label in new}
        if mention.label not in attributes:
            notes["dropped: label left out by the alignment"] += 1
        elif not owners:
            notes["dropped: attribute linked to no entity"] += 1
        else:
            notes["shared attributes, given to the nearer entity"] += len(owners) > 1
            owner = min(owners, key=lambda link: (_distance(mention, link.entity, heads), link))
            parts.append((Span(mention.start, mention.end, new[owner.label]), owner.entity, True))
    if not attributes:
        return [span for span, _, _ in parts]
    spans: list[Span] = []
    for _, run in groupby(sorted(parts), key=lambda part: part[1]):
        members, _, attached = zip(*run, strict=True)
        if not any(attached):  # The pieces of a discontinuous entity stay apart.
            spans += members
            continue
        spans.append(Span(members[0].start, max(span.end for span in members), members[0].label))
        fate = "left as entities of their own" if all(attached) else "fused with their entity"
        notes[f"attributes {fate}"] += sum(attached)
    return spans


def _distance(attribute: Mention, entity: int, heads: list[Mention]) -> float:
    gaps = (
        max(h.start - attribute.end, attribute.start - h.end) for h in heads if h.entity == entity
    )
    return min(gaps, default=float("inf"))
