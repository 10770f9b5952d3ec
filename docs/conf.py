"""The manual as a site: `.ci/run docs`.

The source folder is the repository's root, so a link to config/README.md or CHANGELOG.md is the
same there and on the site. The README is the front page, and its table of pages is the menu.
"""

import re
import shutil

from pertinfer import __version__

project = "pertinfer"
release = __version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "config/README.md", "docs/*.md"]
exclude_patterns = [".*", "results", "resources", "site", "tutorial"]  # large, so not searched
myst_heading_anchors = 4
highlight_language = "none"

default_role = "literal"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_class_signature = "separated"  # users get results, and never construct one
autodoc_default_options = {"exclude-members": "__init__, __new__"}
napoleon_use_param = False  # arguments that share a description stay together
napoleon_custom_sections = [
    ("Attributes", "params_style"),  # and so do attributes
    ("Returns", "notes_style"),  # ours are sentences, without a type
]
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = "pertinfer"
html_show_copyright = False
html_copy_source = False


def add_menu(app, page, source):
    """A row of the README's last table is a part of the menu. A page outside it fails the build."""
    if page != root_doc:
        return
    table = source[0].partition("\n## Manual\n")[2]
    for topic, cell in re.findall(r"^\| (.+?) \| (.*\]\(.*) \|$", table, re.MULTILINE):
        pages = "\n".join(re.findall(r"\]\(([^)#]+)\.md\)", cell))
        source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {topic}\n\n{pages}\n```\n"


def link_pages(app, kind, name, documented, options, lines):
    """Where a docstring names a page of the manual, the reference links to it."""
    lines[:] = [re.sub(r"\bdocs/(\w+)\.md", r":doc:`/docs/\1`", line) for line in lines]


def add_index(app, error):
    if error is None:
        shutil.copy(app.outdir / f"{root_doc}.html", app.outdir / "index.html")


def setup(app):
    app.connect("source-read", add_menu)
    app.connect("autodoc-process-docstring", link_pages)
    app.connect("build-finished", add_index)
