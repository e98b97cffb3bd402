import base64
import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

from choquet_opt.page import Page, cell_text

MARKUP = '<b class="x">价格 & "size"</b>'


class Parsed(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(page.html())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.append(data)


def test_markup_in_any_part_is_shown_as_text():
    frame = pd.DataFrame({MARKUP: [MARKUP]}, index=pd.Index([MARKUP], name=MARKUP))
    page = Page(MARKUP, MARKUP).section(MARKUP).text(MARKUP).warning(MARKUP).code(MARKUP).facts({MARKUP: MARKUP})
    parsed = Parsed(page.table(frame, MARKUP, index=True).table(frame, MARKUP, folded=True))

    assert "b" not in parsed.tags
    assert parsed.texts.count(MARKUP) == 18


@pytest.mark.filterwarnings("error")
def test_a_figure_is_inline_and_keeps_its_labels_as_text(tmp_path):
    axes = pytest.importorskip("matplotlib.figure").Figure().subplots()
    axes.set_xlabel("价格")
    html = Page("t").figure(axes, MARKUP).save(tmp_path / "page.html").read_text(encoding="utf-8")

    (source,) = re.findall(r'src="([^"]*)"', html)
    assert "价格</text>" in base64.b64decode(source.removeprefix("data:image/svg+xml;base64,")).decode()


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.123456, "0.1235"), (123456.7, "123457"), (np.nan, ""), (pd.NA, ""), (-np.inf, "-inf"), (True, "True")],
)
def test_cells(value, text):
    assert cell_text(value) == text
