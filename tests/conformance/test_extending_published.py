"""A published vocabulary, extended or exported, is to `AutoTokenizer` what it was, and more."""

import json
import pickle
import random
from functools import cache

import pytest
import tiktoken
from tiktoken_ext.openai_public import r50k_pat_str

import tokpatch as tp
from tokpatch.book.sentences import SENTENCES
from tokpatch.cli import main

pytestmark = pytest.mark.slow

GPT2, SMOLLM2, SMOLLM3 = (
    "openai-community/gpt2",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "HuggingFaceTB/SmolLM3-3B",
)
BERT, T5 = "google-bert/bert-base-uncased", "google-t5/t5-small"
_dice = random.Random(0)
_WORDS = ["".join(_dice.choices("აბგდევზთიკლმნ", k=_dice.randint(2, 7))) for _ in range(60)]
GEORGIAN = [" ".join(_dice.choices(_WORDS, k=12)) + "." for _ in range(60)]  # its letters, and no meaning
CHAT = [{"role": "user", "content": GEORGIAN[0]}, {"role": "assistant", "content": "Hello."}]


@cache
def load(name):
    try:
        return tp.from_pretrained(name)
    except ConnectionError as error:
        pytest.skip(str(error))


def auto(name):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(name)


def check_export(folder, ours, original):
    theirs = auto(folder)
    assert len(theirs) == ours.vocab_size and theirs.special_tokens_map == original.special_tokens_map
    for setting in ("eos_token_id", "pad_token_id", "chat_template", "model_max_length", "padding_side"):
        assert getattr(theirs, setting) == getattr(original, setting)
    for text in (*GEORGIAN[:3], f"12345 Zoë {original.mask_token or original.eos_token}<think>    x"):
        assert theirs.encode(text, add_special_tokens=False) == ours.encode(text, allow_special=True).tolist()
    padding = bool(original.pad_token)
    assert theirs(SENTENCES[:2], padding=padding).data == original(SENTENCES[:2], padding=padding).data
    if original.chat_template:
        written = [one.apply_chat_template(CHAT, tokenize=False) for one in (theirs, original)]
        assert written[0] == written[1] and GEORGIAN[0] in written[0]


@pytest.mark.parametrize("name", [GPT2, SMOLLM2, SMOLLM3, "FacebookAI/roberta-base", "EleutherAI/pythia-70m"])
def test_extending_keeps_every_id_and_exports_whole(name, tmp_path):
    old = load(name)
    new = old.extend(GEORGIAN[5:], merges=150)
    assert [*new.old_pieces] == [*range(old.vocab_size, old.vocab_size + 150)] and new.engine == old.engine
    assert (new.special_tokens, new.end_token) == (old.special_tokens, old.end_token)
    assert all(new.token_bytes(at) == old.token_bytes(at) for at in range(old.vocab_size))
    for token, pieces in new.old_pieces.items():
        assert old.decode_bytes(pieces) == (spelled := new.token_bytes(token))
        if (text := spelled.decode(errors="ignore")).encode() == spelled:
            assert (new.encode(text).tolist(), old.encode(text).tolist()) == ([token], pieces)
    assert len(new.encode(GEORGIAN[0])) < len(old.encode(GEORGIAN[0])) / 2
    assert new.decode(new.encode(GEORGIAN[0])) == GEORGIAN[0]
    new.export(tmp_path)
    check_export(tmp_path, new, auto(name))


@pytest.mark.parametrize("name", [BERT, T5])
def test_other_kinds_export_but_are_not_extended(name, tmp_path):
    load(name).export(tmp_path)
    check_export(tmp_path, load(name), auto(name))
    with pytest.raises(ValueError, match="this is a (WordPiece|Unigram) model"):
        load(name).extend(GEORGIAN, merges=1)


def test_a_saved_or_adapted_tokenizer_keeps_its_chat_template(tmp_path):
    original = auto(SMOLLM2)
    load(SMOLLM2).save(tmp_path / "saved.json")
    adapted = pickle.loads(pickle.dumps(tp.adapt(original)))
    for name, ours in {"saved": tp.load(tmp_path / "saved.json"), "adapted": adapted}.items():
        ours.export(f"{tmp_path / name}/")
        check_export(tmp_path / name, ours, original)


@pytest.mark.parametrize("cleans", [False, True])
def test_an_adapted_tokenizer_decodes_as_before_once_exported(cleans, tmp_path):
    load(BERT)
    original = auto(BERT)
    original.clean_up_tokenization_spaces = cleans
    tp.adapt(original).export(tmp_path)
    ids = original.encode("It isn't so.")
    assert auto(tmp_path).decode(ids) == original.decode(ids)


def test_a_model_trained_here_gets_its_end_and_padding(tmp_path):
    tp.BPE.train(SENTENCES, merges=9, end_of_document="<|end|>").save(tmp_path / "bpe.json")
    assert (
        main(["export", str(tmp_path / "bpe.json"), "--pad-token", "<|pad|>", "-o", f"{tmp_path}/out/"]) == 0
    )
    theirs = auto(tmp_path / "out")
    assert (theirs.eos_token_id, theirs(["a", "a b"], padding=True).input_ids[0][-1]) == (265, 266)


def test_the_command_writes_a_folder_and_the_old_pieces(tmp_path):
    (tmp_path / "ka.txt").write_text("\n".join(GEORGIAN), encoding="utf-8")
    expected = load(SMOLLM2).extend("\n".join(GEORGIAN), merges=40)
    assert (
        main(["extend", SMOLLM2, str(tmp_path / "ka.txt"), "--merges", "40", "-o", f"{tmp_path}/out/"]) == 0
    )
    check_export(tmp_path / "out", expected, auto(SMOLLM2))
    written = json.loads((tmp_path / "out" / "old_pieces.json").read_text())
    assert {int(token): pieces for token, pieces in written.items()} == expected.old_pieces


def test_tiktokens_ids_survive_the_change_of_engine(tmp_path):
    """Ranks at random hold tokens that can be joined in two ways, or not at all."""
    dice = random.Random(0)
    tokens = sorted({bytes(dice.choices(b"abc", k=dice.randint(2, 5))) for _ in range(90)})
    ranks = {bytes([byte]): byte for byte in range(256)}
    ranks |= {token: at for at, token in enumerate(dice.sample(tokens, len(tokens)), 256)}
    encoding = tiktoken.Encoding(
        "x", pat_str=r50k_pat_str, mergeable_ranks=ranks, special_tokens={"<e>": 399}
    )
    new = tp.adapt(encoding).extend(GEORGIAN, merges=20)
    assert [*new.old_pieces] == [*range(400, 420)] and new.special_tokens == {"<e>": 399}
    text = "".join(dice.choices("aaabbbccc ", k=20_000)) + " unused 398 \n"
    assert new.encode(text).tolist() == encoding.encode(text)
    new.export(tmp_path)
    assert len(auto(tmp_path)) == 420


def test_a_file_of_ranks_gives_no_special_tokens_id_away(tmp_path):
    tp.BPE([("a", "b")]).export(tmp_path / "mine.tiktoken", format="tiktoken")
    ranks = tp.from_pretrained(tmp_path / "mine.tiktoken", split="gpt2")
    with pytest.raises(ValueError, match="does not list the special tokens"):
        ranks.extend("abc", merges=1)
    assert ranks.with_special_tokens(["<e>"]).extend("abc", merges=1).old_pieces == {258: [256, 99]}


def test_o200ks_new_ids_come_after_its_makers_own(shared_data):
    old = tp.from_pretrained(shared_data / "o200k_base.tiktoken")
    new = old.extend(GEORGIAN, merges=20)
    assert min(new.old_pieces) == 201_088
    text = (shared_data / "unicode_paragraph.txt").read_text("utf-8")
    assert new.encode(text).tolist() == old.encode(text).tolist()
