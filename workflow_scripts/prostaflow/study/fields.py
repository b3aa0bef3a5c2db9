"""The kinds of value that a study file's keys take."""

import re
from collections import Counter
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from prostaflow.study.case_table import column_name
from prostaflow.study.validation import suggest

NAME_PATTERN = r"\w[\w.+-]*"
_NO_REGIONS = ("case", "image", "mask", "patient", "fold", "series", "confirm", "ignore", "all")


def _name(text: str) -> str:
    if not re.fullmatch(NAME_PATTERN, text) or len(text) > 50:
        raise ValueError(f"{text!r} names a folder, so use up to 50 letters, digits, `_`, `.`, `+` and `-`.")
    return text


def _distinct(values: list[Any]) -> list[Any]:
    if repeated := [value for value, count in Counter(values).items() if count > 1]:
        raise ValueError(f"{repeated[0]!r} is listed twice.")
    return values


def _label(given: Any) -> int | str:
    """A mask's number, or the name of a structure."""
    text = str(given).strip()
    if number := re.fullmatch(r"0*([1-9][0-9]*)(?:\.0*)?", text):
        return int(number[1])
    if not isinstance(given, str) or not re.search(r"[^\W\d]", text):
        raise ValueError(f"expected a whole number from 1, or a structure's name, but found {given!r}.")
    return text


def as_list(given: Any) -> list[Any]:
    return given if isinstance(given, list) else [given]


_one_or_more = BeforeValidator(as_list)
Name = Annotated[str, AfterValidator(_name)]
AnyTexts = Annotated[list[str], _one_or_more, AfterValidator(_distinct)]
Texts = Annotated[AnyTexts, Field(min_length=1)]
LabelValues = Annotated[list[Annotated[int | str, BeforeValidator(_label)]], _one_or_more, Field(min_length=1)]


def _unambiguous(labels: dict[str, list[int | str]]) -> dict[str, list[int | str]]:
    # The gland holds its zones, so it may repeat their labels.
    for left_out in (("gland",), ("pz", "cg")):
        values = [value for region, values in labels.items() if region not in left_out for value in values]
        if len(set(values)) < len(values):
            raise ValueError("it gives one number two meanings.")
    return labels


def _region(name: str) -> str:
    if name in _NO_REGIONS:
        raise ValueError(f"`{name}` means something else in a case table or in `labels`. Choose another name.")
    return name


# As a table's columns are.
Lower = Annotated[Name, AfterValidator(str.lower)]
Labels = Annotated[dict[Lower, LabelValues], AfterValidator(_unambiguous)]
Regions = Annotated[list[Annotated[Lower, AfterValidator(_region)]], _one_or_more, AfterValidator(_distinct)]
Columns = Annotated[list[Annotated[str, AfterValidator(column_name)]], _one_or_more, AfterValidator(_distinct)]
MaskGrid = Literal["same", "resample", "trust_array"]
MaskGaps = Literal["refuse", "interpolate", "keep"]


class Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key `{key}`. {suggest(str(key), cls.model_fields)}")
        return given
