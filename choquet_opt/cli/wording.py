"""The library's advice names Python arguments. Here it is reworded to name the options that set them."""

import re

_OPTIONS = {
    # Reading files
    r"Say whether the file has a header": "Pass --header or --no-header",
    r"Say which decimal mark the file uses": "Pass --decimal . or --decimal ,",
    r"name (its|the file's) encoding": "name its encoding with --encoding",
    r"name the sheet to read": "choose one with --sheet",
    r"^(separator|decimal) must": r"--\1 must",
    r"hold the separator\.": "hold the separator, or name that with --separator.",
    # Columns and labels
    r"make the column a pandas Categorical": "name the column in --categories",
    r"([Ll]eave (?:it|the column) out)(?! with)": r"\1 with --ignore",
    r"(by numbers or|replace it) by NaN": r"\1 by an empty cell",
    r"as in directions=\{'(.*?)': \[.*\]\}": r"as in --direction '\1=WORST,...,BEST'",
    r"Pass classes=\[\.\.\.\]": "Pass --classes LOWEST,...,HIGHEST",
    r"(?<![\w-])classes (repeats|does not list)": r"--classes \1",
    r"name the positive class, as in .*": "this formulation takes two classes, so make them with --positive",
    r"^y is 0 at position \d+": "the target is 0 in some row",
    r"^y (holds|spells|mixes|has|must)": r"the target \1",
    r"anything about y\b": "anything about the target",
    r"^X (has|must)": r"the data \1",
    # Solving
    r"(?<![\w'])time_limit(?![\w'])": "--time-limit",
    r"""\b(pricer|solver)=["'](\w+)["']""": r"--\1 \2",
    r'use loss="absolute"': "pass --param loss=absolute",
    r"or set C\.": "or fix C with --param C=VALUE.",
    r"or pass (a solver object of your own\.|an object with .*)": "or use your own from Python.",
}


def reworded(message: str) -> str:
    for pattern, replacement in _OPTIONS.items():
        message = re.sub(pattern, replacement, message)
    return message
