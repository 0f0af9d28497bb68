"""What the files beside a vocabulary say of it, read as `transformers` reads them."""

import json
import re
from collections.abc import Callable, Container, Iterator
from pathlib import Path
from typing import Any

from tokpatch.vocabulary import V, with_notes

Json = dict[str, Any]
Find = Callable[[str], Path | None]  # a model's file of this name, if it has one

# What to look for in a folder or a hub model, most telling first.
VOCABULARY_FILES = (
    *("tokenizer.json", "merges.txt", "vocab.bpe", "tekken.json", "tokenizer.model"),
    *("spiece.model", "sentencepiece.bpe.model", "qwen.tiktoken", "vocab.txt"),
)
# Settings that `transformers` puts in the place of a tokenizer.json's own, and their names there.
_OVERRIDES = {
    "do_lower_case": "lowercase",
    "strip_accents": "strip_accents",
    "tokenize_chinese_chars": "handle_chinese_chars",
    "add_prefix_space": "add_prefix_space",
}
_OPTIONS = ("single_word", "lstrip", "rstrip", "normalized", "special")
# What an export keeps, besides the tokens' roles. The rest is in the tokenizer.json, or would override it.
KEPT_SETTINGS = (
    *("chat_template", "model_max_length", "model_input_names"),
    *("padding_side", "truncation_side", "clean_up_tokenization_spaces"),
)
_GPT2 = dict.fromkeys(("bos_token", "eos_token", "unk_token"), "<|endoftext|>")
_BERT: Json = {f"{role}_token": f"[{role.upper()}]" for role in ("unk", "sep", "pad", "cls", "mask")}
_LLAMA = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}
_ROBERTA = _LLAMA | {"cls_token": "<s>", "sep_token": "</s>", "pad_token": "<pad>", "mask_token": "<mask>"}
# What each of `transformers`' classes assumes where a configuration is silent.
_ASSUMED: dict[str, Json] = {
    **dict.fromkeys(("gpt2", "codegen", "gptj", "gptneo", "whisper"), _GPT2),
    **dict.fromkeys(("roberta", "bart", "xlmroberta"), _ROBERTA),
    **dict.fromkeys(("t5", "mt5"), {"eos_token": "</s>", "unk_token": "<unk>", "pad_token": "<pad>"}),
    **dict.fromkeys(
        ("bert", "electra"), _BERT | {"model_input_names": ["input_ids", "token_type_ids", "attention_mask"]}
    ),
    "distilbert": _BERT,
    "gptneox": _GPT2 | {"pad_token": "<|padding|>"},
    "llama": _LLAMA | {"padding_side": "left"},
    "gemma": {"padding_side": "left"},
    "qwen2": dict.fromkeys(("eos_token", "unk_token", "pad_token"), "<|endoftext|>"),
}


def in_folder(folder: Path, prefix: str = "") -> Find:
    return lambda file: path if (path := folder / (prefix + file)).is_file() else None


def read_json(path: Path | None) -> Json:
    try:
        return {**json.loads(path.read_bytes())} if path else {}
    except (ValueError, TypeError, RecursionError) as error:
        raise ValueError(f"{path} is damaged: it is not a JSON object ({error})") from None


def added_token(token: str | Json, **options: Any) -> Json:
    """An entry of a tokenizer.json's `added_tokens`."""
    given = ({"content": token} if isinstance(token, str) else token) | options
    defaults = dict.fromkeys(_OPTIONS, False) | {"normalized": not given.get("special")}
    return {"id": given.get("id"), "content": given["content"]} | {
        option: given.get(option, default) for option, default in defaults.items()
    }


def with_settings(tokenizer: V, settings: Json) -> V:
    """Note a loaded tokenizer's end token, and what its export should tell `AutoTokenizer`."""
    stages, end = json.loads(tokenizer.foreign_stages), str(settings.get("eos_token"))
    settings = {name: value for name, value in settings.items() if value is not None}
    stages |= {"tokenizer_config": settings} if settings else {}
    return with_notes(tokenizer, end if end in tokenizer.special_tokens else None, json.dumps(stages))


class Configuration:
    """`settings` are tokenizer_config.json's. `named` tokens have a role, and `numbered` ones have an id."""

    def __init__(self, beside: Find, source: str) -> None:
        self.beside, self.source = beside, source
        self.settings = read_json(beside("tokenizer_config.json"))
        # Where this list is, it takes the place of the two older files.
        listed, ids = self.settings.get("added_tokens_decoder"), {}
        if listed is None:
            self.settings |= read_json(beside("special_tokens_map.json"))
            ids = read_json(beside("added_tokens.json"))
        try:
            self.named = {token["content"]: token for token in self._named()}
            self.listed = [added_token(token, id=int(at)) for at, token in (listed or {}).items()]
            older = [added_token(token, id=int(at), special=token in self.named) for token, at in ids.items()]
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            raise ValueError(f"the added tokens beside {source} are damaged: {error!r}") from None
        self.numbered = sorted(self.listed + older, key=lambda token: token["id"])

    def _named(self) -> Iterator[Json]:
        for key, value in self.settings.items():
            if key.endswith("_special_tokens") and isinstance(value, list | dict):
                tokens = value if isinstance(value, list) else value.values()
                yield from (added_token(token, special=True) for token in tokens)
            elif key.endswith("_token") and value and isinstance(value, str | dict):
                yield added_token(value, special=True)

    def role(self, name: str, default: str) -> str:
        """The token that has a role, such as `"unk_token"`."""
        return added_token(self.settings.get(name) or default)["content"]

    def stated(self) -> Json:
        """The settings that an export keeps, with each token as its text."""
        kept = {name: self.settings[name] for name in KEPT_SETTINGS if name in self.settings}
        for name, value in self.settings.items():
            if name.endswith("_token"):
                kept[name] = value["content"] if value and isinstance(value, dict) else value
            elif name.endswith("_special_tokens") and isinstance(value, list):
                kept[name] = [added_token(token)["content"] for token in value]
            elif name.endswith("_special_tokens") and isinstance(value, dict):
                kept[name] = {role: added_token(token)["content"] for role, token in value.items()}
        if template := self.beside("chat_template.jinja"):
            kept["chat_template"] = template.read_text("utf-8")
        return kept

    def assumed(self, special_tokens: Container[str]) -> Json:
        return {
            name: value
            for name, value in _ASSUMED.get(self.kind(), {}).items()
            if not name.endswith("_token") or value in special_tokens
        }

    def kind(self) -> str:
        """The class that `AutoTokenizer` would choose, as in "xlmroberta". Empty for none in particular."""
        name = self.settings.get("tokenizer_class")
        if not name:
            model = read_json(self.beside("config.json"))
            name = model.get("tokenizer_class") or model.get("model_type") or ""
        return re.sub("tokenizersbackend|pretrained|tokenizer|fast|[-_]", "", str(name).lower())

    def check_kind(self, *known: str) -> None:
        if self.kind() not in ("", *known):
            raise self.refusal(
                f"names the kind {self.kind()!r}, which may prepare text or number tokens its own way"
            )

    def refusal(self, cause: str) -> ValueError:
        return ValueError(
            f"the configuration of {self.source} {cause}; load its folder with transformers.AutoTokenizer, "
            "and give that to tokpatch.adapt, or write a tokenizer.json with its save_pretrained"
        )

    def applied_to(self, config: Json) -> Json:
        """A tokenizer.json with the tokens that are added here."""
        if not self.settings.get("tokenizer_class") or self.kind():  # the general class overrides nothing
            self._check_agreement(config)
        vocab = config["model"]["vocab"]
        ids = vocab if isinstance(vocab, dict) else {piece: at for at, (piece, _) in enumerate(vocab)}
        added = {token["content"]: token for token in config.get("added_tokens") or []}
        for token in self.listed:
            if token["content"] in added:
                added[token["content"]] = token | {"id": added[token["content"]]["id"]}
        free = max([len(ids), *(token["id"] + 1 for token in added.values())])
        for token in (*self.numbered, *self.named.values()):
            if (content := token["content"]) not in added:
                added[content] = token | {"id": ids.get(content, free)}
                free += content not in ids
                if token["id"] not in (None, added[content]["id"]):
                    raise self.refusal(f"gives {content!r} the id {token['id']}, not {added[content]['id']}")
        return config | {"added_tokens": list(added.values())}

    def _check_agreement(self, config: Json) -> None:
        for step in _steps([config.get("normalizer"), config.get("pre_tokenizer")]):
            if "prepend_scheme" in step:
                step = {"add_prefix_space": step["prepend_scheme"] != "never"}
            for setting, name in _OVERRIDES.items():
                wanted = self.settings.get(setting)
                # Where strip_accents is null, it follows lowercase.
                found = step.get("lowercase") if step.get(name) is None else step[name]
                if name in step and wanted not in (None, found):
                    raise ValueError(
                        f"the tokenizer_config.json of {self.source} sets {setting} to {wanted}, against the "
                        "tokenizer itself; change one of them, or name a tokenizer.json to read it alone"
                    )


def _steps(stage: Any) -> Iterator[Json]:
    """A stage of a tokenizer.json, and all that are inside it."""
    if isinstance(stage, dict):
        yield stage
    if isinstance(stage, dict | list):
        for inner in stage.values() if isinstance(stage, dict) else stage:
            yield from _steps(inner)
