import pandas as pd
import pytest

from pertinfer.data.inputs import Inputs
from pertinfer.errors import InputError
from pertinfer.io.data_sets import read_data_set

EXPRESSION = pd.DataFrame([[1, 2, 3, 4]], ["G"], ["NA", "a", "b", "c"])


def read_labels(labels):
    return read_data_set(Inputs(EXPRESSION, labels=labels)).labels


def test_labels_get_defaults_and_lose_repeats(write):
    text = "My labels\nGene;SAMPLE;Weight\nNA;NA;0,5\nControl;b;\nNA;NA;0,25\nnone;NA;1\n;c;1\n"
    assert read_labels(write("l.csv", text)).to_numpy().tolist() == [
        ["NA", "NA", 0.5, "label"],
        ["b", "control", 1.0, "label"],
    ]


@pytest.mark.parametrize("text", ["sample,X,Y\na,1,1\nb,0,0\nc,,\n", "gene,a,b\nX,1,0\nY,1,0\n"])
def test_a_matrix_of_labels_is_read_in_either_orientation(write, text):
    labels = read_labels(write("l.csv", text))
    assert (labels["sample"] + labels["gene"]).tolist() == ["aX", "aY", "bnone"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sample,target\na,X\n", "no column 'gene'"),
        ("sample,X,Y\na,1,#N/V!\n", "only 0 and 1 in the others"),
        ("sample,X,Y\na,1,2\n", "row 'a', column 'Y': 2 is not 0 or 1"),
        ("sample,gene\n", "no labels"),
        ("sample,gene\n,X\n", "has no sample"),
        ("sample,gene,weight\na,X,-1\n", "'weight' has '-1' .* as for 'a'"),
        ("sample,gene\na,X\na,control\n", "both a control and perturbed"),
        ('sample,gene\na,"X\nb,Y\n', "line 2: a quote is not closed"),
    ],
)
def test_bad_labels_are_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        read_labels(write("l.csv", text))
