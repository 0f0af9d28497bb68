import math

import pytest

from tokpatch.book.playgrounds import runs
from tokpatch.book.playgrounds.runs import METHODS, PLAYGROUND, TEXTS, measured, runs_of, spent, verdict


@pytest.mark.parametrize("name", METHODS)
def test_every_method_has_runs_and_their_seeds_are_on_offer(name):
    seeds = {str(run["seed"]) for text in TEXTS for run in runs_of(name, text)}
    assert {"0"} <= seeds <= set(PLAYGROUND.controls[-1].options)


def test_only_the_seeds_that_both_methods_have_are_compared(monkeypatch):
    fewer = [run for run in runs._runs() if run["method"] != "space" or run["seed"] == 0]
    monkeypatch.setattr(runs, "_runs", lambda: fewer)
    assert "One seed" in PLAYGROUND.view().summary
    assert PLAYGROUND.view(seed="2").summary == "Seed 2 has not been run for both of these on English."


def test_a_method_that_was_not_tried_on_a_text_says_which_were():
    summary = PLAYGROUND.view(text="Python", first="MDL-SG merges").summary
    assert summary.startswith("These two have no runs on Python") and "space rule" in summary


def test_perplexity_is_for_each_step():
    assert measured(14 / 8, {"bytes": 8, "steps": 2}, "perplexity") == 128
    score = runs_of("byte BPE")[0]["test"]
    perplexity = measured(score["bits_per_byte"], score, "perplexity")
    assert math.log2(perplexity) * score["steps"] == pytest.approx(score["bits"])


def test_training_costs_three_passes_of_the_model_and_one_of_the_guesser():
    run = {"curve": {"bytes": [2e6]}, "flops_per_byte": 1e6, "guesser": {"flops_per_byte": 5e5}}
    assert spent(run, "trillions of FLOPs") == pytest.approx([7])
    assert spent(run, "megabytes of text") == pytest.approx([2])


def test_the_verdict_heeds_the_seeds():
    assert verdict({"a": [3, 4], "b": [1, 2]}, "bits per byte") == (
        "Lower by 2.000 bits per byte: b. Its worst seed is below the other's best."
    )
    assert "overlap" in verdict({"a": [1, 3], "b": [2, 4]}, "bits per byte")
    assert "One seed" in verdict({"a": [1], "b": [2]}, "bits per byte")
    assert "two different" in PLAYGROUND.view(second="byte BPE").summary


def test_the_perplexity_trap_reverses_the_winner_and_warns():
    trap = PLAYGROUND.presets["the perplexity trap"]
    sprung, fair = PLAYGROUND.view(**trap), PLAYGROUND.view(**trap | {"measure": "bits per byte"})
    assert ": raw bytes." in sprung.summary and "perplexity cannot say" in sprung.html
    assert ": byte BPE." in fair.summary and "perplexity cannot say" not in fair.html


def test_runs_from_different_experiments_come_with_a_warning():
    assert "different experiments" in PLAYGROUND.view(second="frequency merges").html
    assert "different experiments" not in PLAYGROUND.view().html


def test_a_rung_shows_the_learning_rate_that_the_higher_ones_took():
    for name in list(METHODS)[3:]:
        [lowest], *rungs = (runs_of(name, text) for text, (_, size) in TEXTS.items() if size)
        higher = sum(rungs, [])
        assert {run["training"]["learning_rate"] for run in higher} == {lowest["training"]["learning_rate"]}
