"""Statistics, computed from results rather than from Beam's metrics, which retries distort."""

from collections import Counter

import pyarrow as pa

from ..schemas.run_folder import Counts
from .compute import pc


def count(results: pa.Table) -> Counts:
    """`results` has the columns of a part."""
    counts = Counts(
        documents=pc.sum(results["opens_document"], min_count=0).as_py(),
        lines=len(results),
        lines_changed=len(results) - results["repaired"].null_count,
        slots=pc.sum(results["slots"], min_count=0).as_py(),
        skipped=Counter(results["skip_reason"].drop_null().to_pylist()),
    )
    for edit in pc.list_flatten(results["edits"]).to_pylist():
        if edit["anchor"] is not None:
            continue
        counts.proposals += 1
        if edit["outcome"] == "applied":
            counts.edits_applied += 1
            counts.pronouns.setdefault(edit["from_person"], Counter())[edit["to_person"]] += 1
        else:
            counts.edits_dropped[edit["reason"]] += 1
    return counts
