"""The one table of the words that columns with a meaning are written in.

Case, spaces and punctuation do not count, except in numbers and in cells without a letter.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from pertinfer.data.mutations import NON_CODING, SILENT
from pertinfer.io.tables.layout import header_key, is_number
from pertinfer.io.tables.table import MISSING

# Reads a cell's key, and gives None if it is no word of this coding.
Coding = Callable[[str], Any]


class Meaning(NamedTuple):
    """What a column says. All of its cells must be written in one of the `codings`."""

    name: str  # as in "'x' is not a sign"
    codings: tuple[Coding, ...]
    remedy: str


def key_of(cell: str) -> str:
    """Normalise a cell: `Wild-type` is `wildtype` and `+1,0` is `1`, but `-|` and `>89` stay."""
    cell = cell.strip().replace("\N{MINUS SIGN}", "-")
    if is_number(cell):
        return repr(float(cell.replace(",", ".")) + 0.0).removesuffix(".0")
    if re.match(r"\d ?:\s*[^\W\d]", cell):  # cBioPortal's code and word, as in 1:DECEASED
        return f"{cell[0]}:{header_key(cell[1:])}"
    is_word = re.search(r"[^\W\d_]", cell) and cell[0] != "#"  # a spreadsheet's #REF! is no `ref`
    return header_key(cell) if is_word else cell


def words(*entries: tuple[Any, str]) -> Coding:
    """Make a coding from values, each with its words separated by spaces."""
    return {key_of(word): value for value, listed in entries for word in listed.split()}.get


def either(*codings: Coding) -> Coding:
    """Join codings that may be mixed within a column."""
    return lambda key: next((found for read in codings if (found := read(key)) is not None), None)


def _number(key: str) -> float | None:
    return float(key) if is_number(key) else None


def _amount(key: str) -> float | None:
    return float(key) if is_number(key) and float(key) >= 0 else None


# A value that is not known. `none` and `-` can be groups, so `NO_VALUE` has them apart.
UNKNOWN = frozenset(map(key_of, MISSING)) - {"none"} | frozenset(
    """? -- '-- --- unknown unk missing nd notavailable unavailable notapplicable notevaluated
    notevaluable notreported unreported notrecorded notspecified unspecified notstated notprovided
    notcollected notallowedtocollect notknown nottested untested notdone notperformed notassessed
    notassayed notmeasured notprofiled notsequenced notdetermined undetermined nodata nocall nat
    discrepancy""".split()  # noqa: SIM905
)
NO_VALUE = UNKNOWN | {"none", "-"}

_YES, _NO = "1 true t yes y", "0 false f no n"
WILD_TYPE = "wt wild wildtype unmutated nonmutated notmutated nonmutant nomutation"
CONTROLS = "ctrl normal nontargeting"
# Of a protein, such as V600E or p.K382fs.
_CHANGE = re.compile(r"p?[ac-ik-np-tvwy]\d+([ac-ik-np-tvwy]|[a-z]?(fs|del|ins|dup)\w*)")

NUMBER = Meaning("a number", (_number,), "Write a number")
AMOUNT = Meaning("a number of 0 or more", (_amount,), "Write such a number")
TIME = Meaning("a time", (_amount,), "Write a number of 0 or more, without a unit")
DEPTH = Meaning("a depth", (lambda key: _amount(key) or None,), "Write a positive number")
FLAG = Meaning("yes or no", (words((1.0, _YES), (0.0, _NO)),), "Write 1 or 0")
_EVENT_WORDS = words(
    (1.0, f"{_YES} dead deceased died death event progressed progression relapse relapsed"),
    (1.0, "recurred recurrence recurred/progressed"),
    (0.0, f"{_NO} alive living censored censor noevent diseasefree progressionfree norelapse"),
    (0.0, "norecurrence noprogression"),
)


def _coded_event(key: str) -> float | None:
    """Read `0:LIVING` by its word, or by its code if the word is not known."""
    code, _, word = key.partition(":")
    return _EVENT_WORDS(word if _EVENT_WORDS(word) is not None else code)


EVENT = Meaning(
    "an event or its absence",
    (_coded_event, words((0.0, "1"), (1.0, "2"))),  # the second as in R's package survival
    "Write 1 for an event and 0 for none",
)
STATUS = Meaning(
    "a gene's status",
    (
        either(
            words(
                (1.0, f"{_YES} mut mutant mutated mutation somatic altered positive pos present"),
                (1.0, "detected perturbed knockout ko knockdown kd amplified amp deleted del"),
                (1.0, "missense nonsense frameshift truncating splice het hom -/- +/- -/+"),
                (0.0, f"{_NO} {WILD_TYPE} unaltered notaltered negative neg absent notdetected"),
                (0.0, "ref homref +/+"),
            ),
            lambda key: 1.0 if _CHANGE.fullmatch(key) else None,
        ),
        words((1.0, "+"), (0.0, "-")),
    ),
    "Write 1 for perturbed and 0 for wild type",
)
_SIGNS = {
    1.0: r"-+>|up|activat(e|es|ed|ion|or|ing)|stimulat(e|es|ion|or|ory|ing)|positive|pos"
    r"|induc(e|es|tion)|increases?|promotes?|upregulat(e|es|ed|ion)(activity|quantity.*)?",
    -1.0: r"-+\||down|inhibit(s|ed|ion|or|ory|ing)?|(re|sup)press(es|ed|ion|or|ing)?|negative|neg"
    r"|inactivat(e|es|ion)|decreases?|downregulat(e|es|ed|ion)(activity|quantity.*)?",
}
# Of Pathway Commons, Cytoscape, KEGG and SIGNOR.
_UNSIGNED = """controls-state-change-of controls-transport-of controls-phosphorylation-of
    controls-expression-of controls-production-of controls-transport-of-chemical catalysis-precedes
    consumption-controlled-by chemical-affects in-complex-with interacts-with neighbor-of
    reacts-with used-to-produce pp pd pr rc cr gl pm mp binds binding binding/association
    association dissociation phosphorylation phosphorylates dephosphorylation ubiquitination
    glycosylation methylation expression indirect-effect state-change compound interacts
    interaction regulates regulation form-complex complex undirected unsigned both dual ambiguous"""
_RELATIONS = either(
    lambda key: next((sign for sign, form in _SIGNS.items() if re.fullmatch(form, key)), None),
    words((0.0, _UNSIGNED)),
)
SIGN = Meaning(
    "a sign",
    # A number is a weight. Among numbers, `-` is a gap.
    (either(_number, _RELATIONS), either(words((1.0, "+"), (-1.0, "-")), _RELATIONS)),
    "Write 1 where the source raises the target, -1 where it lowers it, and 0 for no sign",
)
# Terms of MAF and Funcotator, the Sequence Ontology (VEP, snpEff), classic snpEff, ANNOVAR and
# COSMIC.
_CLASS_TERMS = {
    "nonsense": "Nonsense_Mutation nonsense stop_gained stopgain Substitution-Nonsense",
    "frameshift": """Frame_Shift_Del Frame_Shift_Ins frameshift frameshift_variant
        frameshift_truncation frameshift_elongation frameshift_deletion frameshift_insertion
        frameshift_substitution frameshift_block_substitution Frame_Shift_Sub
        Deletion-Frameshift Insertion-Frameshift Complex-frameshift""",
    "splice": """Splice_Site Splice_Site_SNP Splice_Site_Del Splice_Site_Ins splice splicing
        splice_acceptor_variant splice_donor_variant splice_acceptor splice_donor
        SPLICE_SITE_ACCEPTOR SPLICE_SITE_DONOR essential_splice""",
    "start_lost": """Translation_Start_Site Start_Codon_SNP Start_Codon_Del Start_Codon_Ins
        Start_Codon_DNP Start_Codon_ONP start_lost startloss initiator_codon_variant
        NON_SYNONYMOUS_START""",
    "stop_lost": """Nonstop_Mutation nonstop Stop_Codon_Del Stop_Codon_Ins stop_lost stoploss
        Nonstop_extension Read-through""",
    "inframe": """In_Frame_Del In_Frame_Ins inframe inframe_deletion inframe_insertion inframe_indel
        inframe_variant disruptive_inframe_deletion disruptive_inframe_insertion
        conservative_inframe_deletion conservative_inframe_insertion CODON_DELETION CODON_INSERTION
        CODON_CHANGE_PLUS_CODON_DELETION CODON_CHANGE_PLUS_CODON_INSERTION nonframeshift_deletion
        nonframeshift_insertion nonframeshift_substitution nonframeshift_block_substitution
        Deletion-In_frame Insertion-In_frame Complex-deletion_inframe Complex-insertion_inframe""",
    "missense": """Missense_Mutation missense missense_variant conservative_missense_variant
        rare_amino_acid_variant NON_SYNONYMOUS_CODING RARE_AMINO_ACID nonsynonymous
        nonsynonymous_SNV Substitution-Missense Complex-compound_substitution""",
    "other": """protein_altering_variant transcript_ablation exon_loss_variant exon_loss
        EXON_DELETED feature_ablation gene_fusion bidirectional_gene_fusion Fusion Indel truncating
        De_novo_Start_InFrame De_novo_Start_OutOfFrame Whole_gene_deletion CODON_CHANGE
        No_detectable_mRNA/protein""",
    SILENT: """Silent synonymous synonymous_variant synonymous_SNV SYNONYMOUS_CODING
        Substitution-coding_silent""",
    NON_CODING: """3'UTR 5'UTR 3'Flank 5'Flank Intron IGR RNA lincRNA Splice_Region Targeted_Region
        THREE_PRIME_UTR FIVE_PRIME_UTR THREE_PRIME_FLANK FIVE_PRIME_FLANK 3_prime_UTR_variant
        5_prime_UTR_variant intron_variant intergenic_variant intergenic_region intragenic_variant
        upstream_gene_variant downstream_gene_variant regulatory_region_variant
        regulatory_region_ablation regulatory_region_amplification TF_binding_site_variant
        TFBS_ablation TFBS_amplification non_coding_transcript_variant nc_transcript_variant
        non_coding_transcript_exon_variant non_coding_exon_variant NMD_transcript_variant
        mature_miRNA_variant miRNA splice_region_variant splice_polypyrimidine_tract_variant
        splice_donor_region_variant splice_donor_5th_base_variant stop_retained_variant
        start_retained_variant start_retained incomplete_terminal_codon_variant sequence_feature
        5_prime_UTR_premature_start_codon_gain_variant conserved_intron_variant
        conserved_intergenic_variant START_GAINED SYNONYMOUS_START SYNONYMOUS_STOP UTR_3_PRIME
        UTR_5_PRIME SPLICE_SITE_REGION INTRAGENIC intronic intergenic upstream downstream UTR3 UTR5
        ncRNA ncRNA_exonic ncRNA_intronic ncRNA_splicing ncRNA_UTR3 ncRNA_UTR5 noncoding
        splice_branch_variant SPLICE_SITE_BRANCH non_coding_transcript_intron_variant
        5_prime_UTR_truncation 3_prime_UTR_truncation Promoter""",
    # These say where a call lies, and not what it does.
    "": """exonic exon exon_variant coding_sequence_variant CDS coding_transcript_variant transcript
        transcript_variant gene_variant sequence_variant feature_elongation feature_truncation
        transcript_amplification structural_interaction_variant protein_protein_contact Complex
        COULD_NOT_DETERMINE p.?""",
}
MUTATION_CLASS = Meaning(
    "a class of mutation",
    (words(*_CLASS_TERMS.items()),),
    "Use the terms of MAF, VEP, snpEff, ANNOVAR or COSMIC, such as Missense_Mutation and Silent",
)
SOMATIC = Meaning(
    "a call's status",
    (
        words(
            (1.0, "somatic confirmed_somatic confirmed_somatic_variant likely_somatic"),
            (0.0, f"germline likely_germline LOH {WILD_TYPE} reference"),
            (0.0, "post-transcriptional_modification uncalled none"),
        ),
    ),
    "Write Somatic for the calls that count and Germline for the others",
)


def _has_alternative_allele(genotype: str) -> float | None:
    """Read a genotype of VCF, such as `0/1` or `0|0`."""
    is_genotype = re.fullmatch(r"[\d.]+([/|][\d.]+)*", genotype)
    return float(bool(re.search("[1-9]", genotype))) if is_genotype else None


CARRIER = Meaning(
    "a genotype",
    (
        either(
            words(
                (1.0, "het hom hemi homalt heterozygous homozygous hemizygous"),
                (0.0, f"homref ref reference {WILD_TYPE}"),
            ),
            _has_alternative_allele,
        ),
    ),
    "Write HET or HOM where the sample has the variant and HOMREF where it has not",
)
# The GDC's sample types and tissue types.
_NORMAL_TISSUE = """normal solid_tissue_normal blood_derived_normal buccal_cell_normal
    EBV_immortalized_normal bone_marrow_normal lymphoid_normal fibroblasts_from_bone_marrow_normal
    mononuclear_cells_from_bone_marrow_normal normal_adjacent_tissue adjacent_normal normal_tissue
    matched_normal tumor_adjacent_normal tumor_adjacent_normal_post_neoadjuvant_therapy"""
_OTHER_TISSUE = re.compile(
    r"(primary|recurrent|metastatic)?(solid)?tumou?r|primary|(additional)?metasta(tic|sis)|cancer"
    r"|(primary|recurrent)?bloodderivedcancer(bonemarrow|peripheralblood)?(posttreatment)?"
    r"|additionalnewprimary|abnormal|peritumoral|celllines?|(primary|celllinederived)?xenografttissue"
    r"|(expanded)?nextgenerationcancermodel|humantumororiginalcells|ffpe(scrolls|recurrent)"
    r"|(benign|insitu)neoplasms|postneoadjuvanttherapy|pleuraleffusion|controlanalyte"
)
NORMAL_TISSUE = Meaning(
    "a type of sample",
    (
        either(
            words((1.0, _NORMAL_TISSUE)),
            lambda key: 0.0 if _OTHER_TISSUE.fullmatch(key) else None,
        ),
    ),
    "Write Tumor or Normal",
)
