"""A page as its script would read it, for tests without a browser."""

import base64
import gzip
import json

import pandas as pd
from lxml import html

from pertinfer.report.page import render_page
from pertinfer.report.patients import patient_table


def page_of(findings):
    return html.fromstring(render_page(findings, patient_table(findings), {}))


def text_of(page, section):
    return " ".join(page.get_element_by_id(section).text_content().split())


def content_of(page):
    (packed,) = page.xpath("//@data-packed")
    return json.loads(gzip.decompress(base64.b64decode(packed)))


def table_of(page, name):
    """Under the keys of tables.yaml."""
    return pd.DataFrame(
        {
            column["key"]: [[*column["values"], None][code] for code in column["codes"]]
            for column in content_of(page)["tables"][name]
        }
    )
