"""A small valid file of each format that we parse, with its reader."""

import gzip

import pandas as pd

from pertinfer.io.genes.symbols import GeneNamer
from pertinfer.io.pathways import read_pathways
from pertinfer.io.pathways.gene_sets import read_gmt
from pertinfer.io.pathways.params import read_params
from pertinfer.io.samples.labels import read_labels
from pertinfer.io.screens import guide_files
from pertinfer.io.tables.matrix import read_matrix
from pertinfer.io.tumours.calls import read_calls
from pertinfer.paradigm.original.config import read_config

_MATRIX = "gene\tS1\tS2\tS3\nTP53\t1\t2.5\tNA\nRB1\t0\t-1e3\t4\nMYC\t7\t8\t9\n"
_STATES = [(a, b, 0.8 if a == b else 0.1) for a in range(3) for b in range(3)]
_BIOPAX = """<?xml version="1.0"?>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
 xmlns:bp="http://www.biopax.org/release/biopax-level3.owl#">
<bp:Protein rdf:ID="a"><bp:displayName>TP53</bp:displayName></bp:Protein>
<bp:Protein rdf:ID="b"><bp:displayName>MDM2</bp:displayName></bp:Protein>
<bp:Complex rdf:ID="c"><bp:component rdf:resource="#a"/><bp:component rdf:resource="#b"/>
</bp:Complex>
<bp:TemplateReaction rdf:ID="t"><bp:product rdf:resource="#b"/></bp:TemplateReaction>
<bp:Control rdf:ID="r"><bp:controller rdf:resource="#a"/><bp:controlled rdf:resource="#t"/>
<bp:controlType>ACTIVATION</bp:controlType></bp:Control>
</rdf:RDF>"""

_TEXTS = {
    "matrix.tsv": (read_matrix, _MATRIX),
    "matrix.csv": (read_matrix, '# note\n"";"S1";"S2"\r\n"TP53";1,5;2\r\n"RB1";0;3,25\r\n'),
    "matrix.gct": (read_matrix, "#1.2\n2\t2\nName\tDescription\tS1\tS2\nA\ta\t1\t2\nB\tb\t3\t4\n"),
    "labels.tsv": (
        lambda path: read_labels(path, ["S1", "S2", "S3"], GeneNamer(), []),
        "sample\tgene\tweight\tsource\nS1\tTP53\t1\tx\nS2\tcontrol\t\t\nS3\tRB1\t0.5\ty\n",
    ),
    "calls.maf": (
        read_calls,
        "#version 2.4\nHugo_Symbol\tVariant_Classification\tTumor_Sample_Barcode\tcallers\n"
        "TP53\tMissense_Mutation\tTCGA-A1-A0SB-01A\tmuse;mutect2\nRB1\tSilent\tS2\tmuse\n",
    ),
    "guides.csv": (
        lambda path: guide_files.read_calls(path, pd.Index(["AAAC-1", "AAAG-2"]), []).cells,
        "cell BC,guide identity,good coverage,number of cells\n"
        "AAAC-1,ATF6_only_pMJ145,TRUE,1\nAAAG-2,3x_neg_ctrl_pMJ144-1,FALSE,2\n",
    ),
    "sets.gmt": (read_gmt, "one\tabout\tA\tB\ntwo\tabout\tB\tC\n"),
    "pathway.tab": (
        read_pathways,
        "protein\tA\nprotein\tB\ncomplex\tA/B\nA\tA/B\tcomponent>\nA\tB\t-t|\nA/B\tA\t-a>\n",
    ),
    "pathway.sif": (read_pathways, "A activates B C\nB inhibits C\nC -1 A\n"),
    "edges.csv": (read_pathways, "source,target,mor\nMYC,TERT,1\nAP1,JUN,-1\n"),
    "omnipath.csv": (
        read_pathways,
        "source,target,source_genesymbol,target_genesymbol,is_directed,is_stimulation,"
        "is_inhibition\nP1,P2,A,B,1,1,0\nCOMPLEX:P1_P2,P4,A_B,D,1,0,1\n",
    ),
    "signor.csv": (
        read_pathways,
        "PATHWAY_ID,ENTITYA,TYPEA,ENTITYB,TYPEB,EFFECT,MECHANISM\n"
        "one,A,protein,A/B,complex,form complex,binding\ntwo,C,protein,D,protein,up-regulates,\n",
    ),
    "pathway.owl": (read_pathways, _BIOPAX),
    "config.txt": (
        read_config,
        "pathway [max_in_degree=5]\ninference [method=BP,tol=1e-9]\n"
        "evidence [suffix=mRNA.tab,node=mRNA,disc=0.3;0.7,epsilon=0.01,epsilon0=0.2]\n"
        "em_step [mRNA.tab=-obs>]\nem [max_iters=4,log_z_tol=1e-10]\n",
    ),
    "params.tsv": (
        read_params,
        "data_type\thidden\tobserved\tprobability\n"
        + "".join(f"expression\t{a - 1}\t{b - 1}\t{p}\n" for a, b, p in _STATES),
    ),
    "public_params.txt": (
        read_params,
        "> em_iters=2 logZ=-1\n> child='mRNA.tab' edge1='-obs>'\n"
        + "".join(f"{a}\t{b}\t{p}\n" for a, b, p in _STATES),
    ),
    "later_params.txt": (
        read_params,
        "> shared CondProbEstimation [pseudo_count=1,target_dim=3,total_dim=9] cn.tab=genome\n"
        + "".join(f"{p}\n" for *_, p in _STATES),
    ),
}
SPECIMENS = {name: (read, text.encode()) for name, (read, text) in _TEXTS.items()} | {
    "matrix.tsv.gz": (read_matrix, gzip.compress(_MATRIX.encode(), mtime=0))
}
