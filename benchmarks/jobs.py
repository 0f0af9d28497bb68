"""The jobs. Each runs its races, and adds tables and targets to the report."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from benchmarks import guessers, memory, vocabularies
from benchmarks.race import Contender, Result, Timing, all_cores, pin, race
from benchmarks.report import Report, spread
from benchmarks.texts import HARD, MB, Text

ENCODERS: dict[str, Contender] = {
    "tokpatch": vocabularies.tokpatch_encode,
    "tiktoken": vocabularies.tiktoken_encode,
    "fastokens": vocabularies.fastokens_encode,
    "gigatoken": vocabularies.gigatoken_encode,
}
TRAINERS: dict[str, Contender] = {
    "tokpatch": vocabularies.tokpatch_train,
    "rustbpe": vocabularies.rustbpe_train,
    "gigabpe": vocabularies.gigabpe_train,
}
GUESSERS: dict[str, Contender] = {
    "tokpatch": guessers.tokpatch_additive,
    "dict of Counters": guessers.dict_of_counters,
    "sort-based numpy": guessers.sorted_numpy,
    "tokpatch back-off": guessers.tokpatch_backoff,
}
WITH_KERNELS = "import tokpatch as tp; tp.use_backend('numba')"
PROGRAMS = {
    "`import numpy`": "import numpy",
    "`import tokpatch` and the `aab` example": (
        "import tokpatch as tp; model = tp.NGram.fit('aab', order=1, smoothing=1); "
        "tp.EntropyPatcher(model, threshold=7.996).segment('aabb')"
    ),
    "cached kernels, n-gram": f"{WITH_KERNELS}; tp.NGram.fit('aab').entropy('aabb')",
    "cached kernels, BPE": f"{WITH_KERNELS}; tp.BPE.train('aab').encode('aabb')",
}
SLOW_ROUNDS = 5  # at most, for the jobs in which one round takes many seconds
IDLE_ROUNDS = 3


@dataclass(frozen=True)
class Plan:
    english: Text
    non_latin: Text
    large: Text
    rounds: int

    def settings(self) -> list[tuple[Text, int]]:
        return [
            (text, cores) for text in (self.english, self.non_latin) for cores in sorted({1, all_cores()})
        ]


def _lead(result: Result, peer: str, phase: str) -> float | None:
    """How many times as fast as `peer` tokpatch is, or None if the peer failed."""
    theirs = result.timings.get((peer, phase))
    return theirs.median / result.timings["tokpatch", phase].median if theirs else None


def encode(plan: Plan, report: Report) -> None:
    for text, cores in plan.settings():
        result = race(ENCODERS, text, cores=cores, rounds=plan.rounds, check=vocabularies.same_ids)
        report.race("GPT-2 encoding", text, cores, result)
        if cores == 1:
            job = f"GPT-2 encoding, {text.name}"
            leads = [lead for peer in ("fastokens", "gigatoken") if (lead := _lead(result, peer, "encode"))]
            report.target(job, _lead(result, "tiktoken", "encode"), "× tiktoken", least=10)
            fastest = min(leads, default=None)
            report.target(job, fastest, "× the faster of fastokens and gigatoken", least=1, stretch=True)
    report.note("GPT-2 encoding", "The encoders gave the same ids.")


def train(plan: Plan, report: Report) -> None:
    title, shares = "BPE training to 8,192", list[float]()
    for text, cores in plan.settings():
        result = race(
            TRAINERS, text, cores=cores, rounds=plan.rounds, check=vocabularies.similar_vocabularies
        )
        report.race(title, text, cores, result)
        shares += vocabularies.shared_tokens(result.outputs).values()
        if cores == 1:
            job = f"{title}, {text.name}"
            report.target(job, _lead(result, "rustbpe", "train"), "× rustbpe", least=3)
            report.target(job, _lead(result, "gigabpe", "train"), "× gigabpe", least=2, stretch=True)
    report.note(
        title,
        f"Peers learned at least {min(shares, default=0):.1%} of the same tokens as tokpatch. Each breaks "
        "ties in its own way, and gigabpe reads a file and splits it line by line.",
    )


def ngram(plan: Plan, report: Report) -> None:
    title, rounds = "Order-4 entropy", min(plan.rounds, SLOW_ROUNDS)
    for text in (plan.english, plan.non_latin):
        result = race(GUESSERS, text, cores=1, rounds=rounds, check=guessers.same_entropies)
        report.race(title, text, 1, result)
        for phase in ("count", "score"):
            lead = _lead(result, "dict of Counters", phase)
            report.target(f"order-4 {phase}, {text.name}", lead, "× a dict of Counters", least=40)
        lead = _lead(result, "sort-based numpy", "score")
        report.target(f"order-4 score, {text.name}", lead, "× sort-based numpy", least=12, stretch=True)
        job, backoff = (
            f"back-off count and score, {text.name}",
            result.timings["tokpatch back-off", "count and score"],
        )
        additive = sum(result.timings["tokpatch", phase].median for phase in ("count", "score"))
        report.target(job, backoff.speed, " MB/s", least=10)
        report.target(job, additive / backoff.median, "× the additive speed", least=0.5, stretch=True)
    report.note(
        title,
        "Each model scores the text that it counted, and the three additive ones gave the same entropies. "
        "All three work out a context's entropy once, as part of scoring. Guessers use one core.",
    )


def hard(plan: Plan, report: Report) -> None:
    pair = {name: ENCODERS[name] for name in ("tokpatch", "tiktoken")}
    for name in HARD:
        text = Text(name, plan.english.size // 10)
        result = race(pair, text, cores=1, rounds=plan.rounds, check=vocabularies.same_ids)
        report.race("One very long chunk", text, 1, result)
        report.target(
            f"{text.size / MB:g} MB of {name}", _lead(result, "tiktoken", "encode"), "× tiktoken", least=1
        )


def _growth(
    title: str,
    work: dict[str, Contender],
    prepare: Callable[[], None],
    text: Text,
    rounds: int,
    report: Report,
) -> dict[str, float]:
    """Race on a tenth of the text and on all of it. Returns, for each job, the ratio of the times."""
    prepared: dict[str, Contender] = {name: partial(memory.after, prepare, job) for name, job in work.items()}
    small, large = (race(prepared, part, cores=1, rounds=rounds) for part in (replace(text, step=10), text))
    for result in (small, large):
        report.race(title, text, 1, result)
    growth = {}
    for (name, phase), before in small.timings.items():
        after = large.timings[name, phase]
        job = f"{name.removeprefix('tokpatch ')} {phase}, {before.size / MB:.3g} to {after.size / MB:.3g} MB"
        growth[job] = 10 * before.speed / after.speed
    return growth


def scaling(plan: Plan, report: Report) -> None:
    title, rounds = "Ten times the text", min(plan.rounds, SLOW_ROUNDS)
    work = {
        "tokpatch GPT-2": ENCODERS["tokpatch"],
        "tokpatch BPE": TRAINERS["tokpatch"],
        "tokpatch additive": GUESSERS["tokpatch"],
        "tokpatch streaming additive": guessers.tokpatch_streaming,
        "tokpatch back-off": GUESSERS["tokpatch back-off"],
    }
    prepare = partial(memory.use_and_free, 12 * plan.large.size)
    for job, growth in _growth(title, work, prepare, plan.large, rounds, report).items():
        report.target(job, growth, "× the time for 10× the text", most=12)
    report.note(
        title,
        "The smaller text is every tenth document of the larger. At both sizes the process must get new "
        "pages, from memory that the machine has just used. Memory includes the output: 8 bytes for each "
        "id or for each byte scored. The streaming row drops each document's entropies before the next.",
    )


def idle(plan: Plan, report: Report) -> None:
    """The jobs with a large output, on a machine that has had time to give its free memory away."""
    title, rounds = "Ten times the text, after a rest", min(plan.rounds, IDLE_ROUNDS)
    work = {
        "tokpatch GPT-2": ENCODERS["tokpatch"],
        "tokpatch additive": GUESSERS["tokpatch"],
        "numpy alone": guessers.output_alone,
    }
    growth = _growth(title, work, memory.rest, plan.large, rounds, report)
    report.note(
        title,
        f"Each phase follows {memory.REST_SECONDS} idle seconds. `numpy alone` only fills arrays of the "
        f"entropies' size. Growth: {'; '.join(f'{job}, {ratio:.1f}×' for job, ratio in growth.items())}.",
    )


def mdl(plan: Plan, report: Report) -> None:
    title, merges = "`train_mdl`", []
    for share, limit, rounds in [(20, 5, plan.rounds), (2, 120, 1)]:
        text = replace(plan.english, size=plan.english.size // share)
        result = race({"tokpatch": vocabularies.mdl_train}, text, cores=1, rounds=rounds)
        report.race(title, text, 1, result)
        timing, job = result.timings["tokpatch", "train_mdl"], f"{title}, {text.size / MB:g} MB"
        report.target(job, timing.median, " s", most=limit)
        report.target(job, timing.peak_memory / MB, " MB for the whole process", most=1000)
        merges.append(f"{result.outputs['tokpatch']:,}")
    report.note(title, f"The runs stopped after {' and '.join(merges)} merges.")


def startup(plan: Plan, report: Report) -> None:
    environment = {name: value for name, value in os.environ.items() if name != "TOKPATCH_BACKEND"}
    timings = {name: Timing() for name in PROGRAMS}
    for turn in range(1 + plan.rounds):
        for name, program in PROGRAMS.items():
            start = time.perf_counter()
            subprocess.run(
                [sys.executable, "-c", program], env=environment, preexec_fn=partial(pin, 1), check=True
            )
            if turn:  # the first turn fills the caches
                timings[name].seconds.append(time.perf_counter() - start)
    for name, timing in timings.items():
        report.row("Starting a process", {"program": name, **spread(timing)})
    numpy, example, *cached = PROGRAMS
    report.target(example, timings[example].median / timings[numpy].median, f"× {numpy}", most=1.5)
    for name in cached:
        report.target(f"a process that loads {name}", timings[name].median, " s", most=1.5)


JOBS = {job.__name__: job for job in (encode, train, ngram, hard, scaling, idle, mdl, startup)}
