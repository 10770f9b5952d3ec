# The report's tables, by name, with their columns in order. report/tables.py gives the rows.
#   heading, meaning: its name, and what is said of it under each view. Braces take the page's words.
#   empty: why a cell has no value.
#   link: `sample` or `feature` (a gene or a pathway), whose page each name leads to.
#   filter: readers can filter by it. typed: always by typing. hidden: only a filter, or a key.
#   style: `p` for p-values and q-values, `share` for 0 to 1, `word` for coloured words.

# How each table's rows are ordered, until a reader sorts them. Every table has a line here.
orders:
  targets: Targets with effects first, then by the number of changed genes.
  guides: Flagged guides first, then in the order of the targets, with controls last.
  changed: In the order of the targets, and for each the clearest change first.
  regulation: In the order of the targets, and for each the clearest change first.
  programmes: The clearest first.
  cells: In the order of the cells in your data.
  doubts: Cells that resemble a target first, then those that speak against their guide; the clearest cases first.
  doubles: In the order of targets.tsv.
  pairs: By p-value.
  differences: By p-value.
  states: By p-value.
  abundance: By p-value.
  roles: Genes with a role first, then by the q-value of their spectrum.
  evidence: First the two lines that can show a role, then the two that add a direction.
  variants: In the order of the genes, and for each along the protein.
  mimics: By q-value.
  suspects: In the order of the genes, and for each the likeliest first.
  survival: In the order of the genes.
  trust: The most trusted first.
  calls: In the order of the {unit} in your data, and for each in the order of the genes.
  samples: In the order of your data.
  shifts: By what it was scored on, then by m-separation, from loss to gain.
  variables: By the q-value of the clearest association.
  associations: Significant ones first, supported ones before the others, then by q-value.
  support: The best supported first.
  ends: From the highest activity to the lowest.
  regulon: The weightiest first.
  regulators: Supported ones first, then by q-value.
  pathways: Well measured ones first, then by the number of {unit} in which they are changed.
  changes: Well measured pathways first, then by q-value.
  members: The genes that are most often behind a change first.
  edges: The likeliest first.
  baselines: In the order in which the methods were run.
  intake: In the order of reading.

shared:
  sample: &sample {heading: "{One}", link: sample, filter: true}
  gene: &gene {heading: Gene, link: feature, filter: true}
  target: &target {heading: Target, link: feature, filter: true}
  direction: &direction {heading: Direction, filter: true, style: word}
  q_value: &q_value
    heading: q-value
    style: p
    meaning: the share of chance findings among those that are at least as clear.
  supported: &supported
    heading: Supported
    filter: true
    meaning: in this cohort its target genes move together more than unrelated genes do (p < {supported}). Any other activity may only repeat the regulator's own mRNA.
  probability: &probability
    heading: Probability
    style: share
    empty: not scored
    meaning: NEMπ's, that the gene is perturbed, from a fit that {saw} this {one}'s label.
  trust: &trust
    heading: Trust
    style: word
    filter: true
    meaning: >-
      whether single {unit} can be recognised. Weak is a better AUC than {beyond} (p < {signal}), and good also has an average precision
      {good_gain:.0%} of the way from there to 1. None means that they cannot, and untested that too few have or lack the label.
  knock_down: &knock_down
    heading: Own transcript
    empty: not measured
    meaning: the log2 fold change of the target's own mRNA, where −1 is halved. A double has none of its own.
  share_responding: &share_responding
    heading: Share responding
    style: share
    meaning: the estimated share of the cells that show the target's effect; 0 if single cells show none.
  changed_genes: &changed_genes
    heading: Changed genes
    meaning: those with q < {changed}, apart from the target's own. About one in ten is chance, so a handful may mean nothing.
  strength: &strength
    heading: Strength
    meaning: the size of the response, where an unperturbed cell has 0 and a typical responder 1.
  kind: &kind {heading: Kind, filter: true, meaning: "a regulator is judged by the genes that it controls, and a pathway's footprint by the genes that respond to it."}
  pathway: &pathway {heading: Pathway, link: feature, filter: true, typed: true}
  measured: &measured
    heading: Well measured
    filter: true
    meaning: at least half of the pathway's genes have expression data.

targets:
  gene: *target
  has_effects: {heading: Has effects, filter: true, meaning: other genes change more clearly than chance allows.}
  cells: {heading: Cells}
  changed_genes: *changed_genes
  q_value: *q_value
  effect_size: {heading: Effect size, meaning: the root of the summed squares of its shrunken log2 fold changes.}
  share_responding: *share_responding
  knock_down: *knock_down
  group: {heading: Phenotype, link: feature, filter: true, empty: too few effects, meaning: "targets with like effects share one, named after the strongest."}
  differing_genes: {heading: Differing genes, meaning: those on which its effect differs between conditions.}
  shifts_states: {heading: Shifts states, filter: true}
  broken_cells: {heading: Left out, meaning: its broken cells.}
  verdict: {heading: Verdict}
  transcript: {heading: Own transcript, filter: true, hidden: true}
  responds: {heading: Single cells respond, filter: true, hidden: true}

guides:
  gene: *target
  guide: {heading: Guide, filter: true, typed: true}
  cells: {heading: Cells}
  knock_down: {<<: *knock_down, empty: not tested, meaning: "the log2 fold change of the target's own mRNA, where −1 is halved. It is not tested for controls, for too few cells, or if it is not measured."}
  changed_genes: {<<: *changed_genes, empty: too few cells}
  share_responding: {<<: *share_responding, empty: control}
  strength: {<<: *strength, heading: Mean strength, empty: control}
  flag: {heading: Flag, filter: true, empty: none}

changed:
  gene: *target
  e_gene: {heading: Changed gene, link: feature, filter: true}
  direction: *direction
  log2_fold_change: {heading: log2 fold change, meaning: "1 is a doubling, averaged over all the target's cells, escapers included."}
  standard_error: {heading: Standard error}
  shrunk_log2_fold_change: {heading: Shrunken, meaning: "the best estimate of that change, which allows for noise and for what like targets do."}
  false_sign_rate: {heading: False sign rate, style: p, meaning: "the chance that the true change is zero, or of the other direction."}
  q_value: *q_value

pairs:
  gene: *target
  e_gene: {heading: Gene, link: feature, filter: true}
  verdict: {heading: Verdict, filter: true}
  changed: {heading: Changed, filter: true, hidden: true}
  distance: {heading: Distance, meaning: "in bases, from the target to the start of the gene."}
  cells: {heading: Cells, empty: too few}
  log2_fold_change: {heading: log2 fold change, empty: not tested, meaning: "−1 is halved, averaged over all the target's cells."}
  lower_95: &lower {heading: From, empty: not tested, meaning: "with “To”, the 95% interval."}
  upper_95: &upper {heading: To, empty: not tested}
  q_value: {<<: *q_value, empty: not tested}
  detectable_change: {heading: Detectable change, empty: none, meaning: the size in log2 of a change that would be found four times in five.}

differences:
  gene: *target
  e_gene: {heading: Gene, link: feature, filter: true}
  condition: {heading: Condition, filter: true}
  in_condition: {heading: Effect there, meaning: the log2 fold change.}
  reference: {heading: Compared with, filter: true}
  in_reference: {heading: Effect in that}
  difference: {heading: Difference}
  standard_error: {heading: Standard error}
  q_value: *q_value

states:
  gene: *target
  state: {heading: State, filter: true}
  shifted: {heading: Shifted, filter: true}
  cells: {heading: Cells}
  share: {heading: Share, style: share, meaning: of the target's cells.}
  expected_share: {heading: Expected, style: share, meaning: the share among the unperturbed cells of the same batches.}
  q_value: *q_value

abundance:
  gene: *target
  verdict: {heading: Verdict, filter: true, empty: no clear change}
  guides: {heading: Guides}
  cells: {heading: Cells}
  expected_cells: {heading: Expected, meaning: "from its guides' counts in the library, at the rate of the control guides."}
  log2_fold_change: {heading: log2 fold change}
  lower_95: *lower
  upper_95: *upper
  q_value: *q_value

programmes:
  programme: {heading: Programme}
  targets: {heading: Targets that move it, link: feature, filter: true, meaning: the strongest first.}
  opposed: {heading: Targets that reverse it, link: feature, filter: true, empty: none}
  genes: {heading: Genes}
  up: {heading: Rising, link: feature, filter: true, empty: none, meaning: the clearest twelve.}
  down: {heading: Falling, link: feature, filter: true, empty: none}

cells:
  sample: *sample
  gene: {<<: *target, empty: none}
  guide: {heading: Guide, filter: true, typed: true, empty: not named}
  state: {heading: Verdict, filter: true, style: word, meaning: "a cell responded if its probability is above 0.5, and its own strength at least 0.5. Any other may have escaped its guide, or have too few counts to tell."}
  probability: {heading: Responded, style: share, empty: not scored, meaning: "the probability of a response, from a signature that did not see this cell. The verdict says why a cell is not scored."}
  strength: {<<: *strength, empty: not scored}

doubts:
  sample: *sample
  carries: {heading: Carries, link: feature, filter: true, empty: no guide, meaning: the targets of the cell's own guides.}
  gene: {<<: *target, heading: Judged for}
  finding: {heading: Finding, filter: true}
  probability: *probability

doubles:
  gene: {<<: *target, heading: Double}
  verdict: {heading: Verdict, filter: true}
  departs: {heading: Departs from the sum, filter: true, hidden: true}
  e_genes: {heading: Genes compared}
  scale: {heading: Scale, empty: too weak, meaning: "its size along the sum, where 1 is additive, less is buffering and more is synergy."}
  scale_lower_95: {heading: Scale from, empty: too weak, meaning: "with “to”, the 95% interval."}
  scale_upper_95: {heading: Scale to, empty: too weak}
  departure: {heading: Departure, empty: too weak, meaning: "the size of their difference beyond noise, as a share of the larger."}
  departure_lower_95: {heading: Departure from, empty: too weak}
  departure_upper_95: {heading: Departure to, empty: too weak}

regulation:
  gene: *target
  name: {heading: Regulator or pathway, link: feature, filter: true}
  kind: *kind
  direction: *direction
  activity: {heading: Activity, meaning: in standard deviations of what chance gives.}
  q_value: *q_value
  specific: {heading: Specific, filter: true, meaning: "unrelated genes rarely change as much (p < {specific}). A strong perturbation moves many sets of genes, so trust these most."}
  specific_p_value: {heading: p-value of specificity, style: p}

roles:
  gene: *gene
  role: {heading: Role, style: word, filter: true}
  mutants: {heading: Mutants, meaning: patients with a mutation that changes the protein.}
  verdict: {heading: Verdict}
  spectrum: {heading: Spectrum, style: word}
  spectrum_q_value: {<<: *q_value, heading: q-value of spectrum, empty: untested}
  shift: {heading: SHIFT, style: word}
  copy_number: {heading: Copy number, style: word, meaning: "mutants with fewer copies of the gene than wild types point to a loss, and with more to a gain."}
  mrna: {heading: Own mRNA, style: word, meaning: "a lower one supports a loss. It contradicts no gain, and a higher one says nothing."}
  expression: {heading: By expression, filter: true, meaning: "whether NEMπ recognises the mutants, also among the tumours of their own subtype."}
  trust: {<<: *trust, heading: Trust in expression}

evidence:
  gene: *gene
  line:
    heading: Evidence
    meaning: >-
      the spectrum points to a loss if many mutations truncate the protein, and to a gain if they gather at a few codons. SHIFT points to a loss if the gene's
      targets fall short of what its regulators predict, and has further checks beside its q-value. Fewer copies or less mRNA (in log2) support a loss, and more copies a gain.
  points_to: {heading: Points to, style: word, meaning: "untested if the data are lacking, or the mutants too few."}
  seen: {heading: What was seen}
  q_value: *q_value
  p_value: {heading: p-value, style: p, meaning: "of copies and mRNA, which count below {direction}."}

variants:
  sample: *sample
  gene: *gene
  mutated_gene: {heading: Member, link: feature, filter: true}
  protein_change: {heading: Variant, filter: true, typed: true, empty: not named}
  class: {heading: Class, filter: true}
  position: {heading: Codon}
  allele_fraction: {heading: Allele fraction, empty: not given}
  carriers: {heading: Carriers, meaning: the patients with this very variant.}
  probability: {heading: Acts, style: share, empty: cannot tell, meaning: "the probability that it changes the gene's function in this tumour. Where expression does not recognise the gene's mutants, only truncating and recurrent mutations beyond chance have one."}
  verdict: {heading: Verdict, style: word, filter: true}
  trust: {<<: *trust, heading: Trust in expression, meaning: "how well expression recognises the gene's mutants. With none, the verdict rests on the DNA alone."}

mimics:
  gene: *gene
  other_gene: {heading: Mimicked by, link: feature, filter: true}
  lesion: {heading: Lesion, filter: true}
  carriers: {heading: Wild types with it}
  mutant_carriers: {heading: Mutants with it}
  expected_mutant_carriers: {heading: Expected mutants, meaning: "how many of its carriers would be mutants, by their expression, if the lesion explained nothing."}
  likeness: {heading: Likeness, meaning: "how far its carriers' scores lie from the usual wild type, at 0, towards the usual mutant, at 1."}
  q_value: {<<: *q_value, meaning: "the share of chance findings, within one gene's scan."}
  neighbours: {heading: Or its neighbours, empty: none, meaning: "genes that are amplified or deleted in much the same tumours, any of which may be the cause."}
  samples: {<<: *sample, filter: false, hidden: true}
  trust: *trust

suspects:
  sample: *sample
  gene: {<<: *gene, heading: Looks mutated in}
  probability: *probability
  explanation: {heading: Explanation, filter: true, meaning: "a lesion of the gene itself counts if it fits the gene's role, and one of another gene if it mimics this one."}
  cause: {heading: Likely cause, filter: true, empty: none found}
  trust: *trust

survival:
  gene: *gene
  group: {heading: Group, filter: true}
  patients: {heading: Patients, meaning: those with follow-up.}
  events: {heading: Events}
  median_time: {heading: Median time, empty: not reached}
  hazard_ratio: {heading: Hazard ratio, meaning: "against the wild types. Above 1, events come earlier."}
  lower_95: {heading: 95% from}
  upper_95: {heading: 95% to}
  q_value: *q_value
  differs: {heading: Differs, filter: true, hidden: true, meaning: "q < {survival}."}
  reason: {heading: Why not tested}

trust:
  gene: {<<: *gene, heading: "{Gene}"}
  labelled: {heading: Labelled, meaning: "the number of {unit} that it learned from: {labelled}."}
  has_effects: {heading: Effects, style: word, filter: true, meaning: "whether the expression of those differs from that of the {others} (p < {effects}). With few of them, “no” says little."}
  effects_p_value: {heading: p-value of effects, style: p, empty: untested}
  trust: *trust
  specific: {heading: Specific, style: word, filter: true, meaning: "whether they also differ from the others of their own subtype (p < {within}). If not, the calls may only mark a subtype."}
  defines_subtype: {heading: Defines a subtype, meaning: "the cohort's subtypes alone mostly tell who has the label. Such a gene keeps its calls."}
  p_value: {heading: p-value of trust, style: p, empty: untested}
  average_precision: {heading: Average precision, empty: untested, meaning: "1 if all labelled {unit} rank first when their labels are hidden."}
  confounders_average_precision: {heading: Confounders alone, empty: untested, meaning: "the average precision from what is held fixed, without any expression."}
  chance: {heading: Chance, empty: untested, meaning: the average precision of guessing.}
  auc: {heading: AUC, empty: untested, meaning: "how often a labelled {one} ranks above one of the {others}; 0.5 is guessing."}
  confounders_auc: {heading: AUC of confounders, empty: untested}

calls:
  sample: *sample
  gene: *gene
  lesion:
    heading: Lesion
    filter: true
    hidden: true
    meaning: a mutation, label, deep change of copy number or hypermethylation of this gene. In a sample that was not sequenced, none may have been looked for.
  mutation: {heading: Mutation, style: word, filter: true}
  label: {heading: Label, style: word}
  copy_number: {heading: Copy number, style: word}
  methylation: {heading: Methylation, style: word}
  call:
    heading: Call
    filter: true
    style: word
    meaning: >-
      a sample looks perturbed above a probability of 0.5. Without a lesion it must also stand out from samples of its batch,
      tissue and number of mutations. A label is contradicted if expression speaks clearly against it, as for a passenger mutation or few tumour cells.
      If the drivers were judged, a mutant has the verdict of its likeliest variant, and a suspect its explanation.
  probability: *probability
  trust: *trust
  others: {heading: Other lesions, link: feature, filter: true, empty: none known, meaning: "the sample's other genes with a lesion, which may have the same effects."}
  expression_z: {heading: Own mRNA, empty: not measured, meaning: "in standard deviations from the cohort's mean. A gene that is barely expressed counts as not measured."}
  activity: {heading: Own activity, empty: no regulon, meaning: "the gene's as a regulator, in standard deviations."}
  shift: {heading: Shift, empty: not scored, meaning: "negative where the gene's targets fall short of what its regulators predict. It is scored for mutants and sequenced wild types of the genes that SHIFT could score."}

samples:
  sample: *sample
  lesions: {heading: Known lesions, link: feature, filter: true, empty: none known}
  resembles: {heading: Looks mutated in, link: feature, filter: true, empty: none, meaning: "by expression, without a known mutation of that gene."}
  unexplained: {heading: "Looks perturbed, no known lesion", link: feature, filter: true, empty: none}
  changed_by_footprint: {heading: Changed footprints}
  changed_by_PARADIGM: {heading: Changed pathways of PARADIGM}
  raised: {heading: Most raised, link: feature, empty: none clearly, meaning: "with “most lowered”, up to {extremes} supported activities with p < {extreme}."}
  lowered: {heading: Most lowered, link: feature, empty: none clearly}

shifts:
  gene: *gene
  source: {heading: "On", filter: true, meaning: "“activities” takes a gene's own regulon, or the regulators below it in the signalling network; a collection takes the gene's neighbours in its pathways."}
  call: {heading: Call, style: word, filter: true}
  reason: {heading: Why no call}
  m_separation: {heading: m-separation, empty: not scored, meaning: "how far the mutants' shifts lie from the wild types', as a t statistic. Negative is a loss."}
  q_value: {<<: *q_value, empty: not scored}
  background_p: {heading: Background p, style: p, empty: not scored, meaning: how often unrelated genes separate the mutants as well.}
  by_regulators: {heading: By regulators, empty: not scored, meaning: "with “by targets”, the same statistic for either side alone. A side without measured genes is not scored."}
  by_targets: {heading: By targets, empty: not scored}
  mutants: {heading: Mutants}
  wild_types: {heading: Wild types}

variables:
  variable: {heading: Compared with}
  samples: {heading: Patients}
  cases: {heading: "With it, or events", empty: a number}
  tested: {heading: Activities tested}
  significant: {heading: Significant}
  believed: {heading: Significant and supported}
  may_be_subtype: {heading: May be a subtype, meaning: "these differ with the lesion in the whole cohort, but not clearly within subtypes."}
  reason: {heading: Why not tested}

associations:
  variable: {heading: Compared with, filter: true}
  gene: {heading: Gene, link: feature, hidden: true}
  activity: {heading: Activity, link: feature, filter: true, typed: true}
  kind: *kind
  direction: *direction
  effect:
    heading: Effect
    meaning: >-
      the difference in activity, in standard deviations; for PARADIGM, in mean IPA. For survival it is the log hazard ratio per
      standard deviation, so “higher” goes with earlier events.
  lower_95: {heading: 95% from}
  upper_95: {heading: 95% to}
  q_value: *q_value
  specific_effect: {heading: Effect within subtypes, empty: untested}
  specific_q_value: {heading: q-value within subtypes, style: p, empty: untested, meaning: "of a lesion, with the cohort's subtypes and purity held fixed."}
  may_be_subtype: {heading: May be a subtype, filter: true, hidden: true, meaning: "q < {associated} in the whole cohort, but not within subtypes."}
  by_paradigm: {heading: By PARADIGM, filter: true, hidden: true}
  significant: {heading: Significant, filter: true, meaning: "q < {associated}; within subtypes, where that was tested."}
  supported:
    <<: *supported
    meaning: the activity's target genes move together in this cohort; or, for PARADIGM, at least half the pathway's genes are measured.

support:
  name: {heading: Name, link: feature, filter: true, typed: true}
  kind: *kind
  supported: *supported
  p_value: {heading: p-value of support, style: p}
  targets: {heading: Measured target genes}
  coverage: {heading: Coverage, style: share, meaning: how much of the activity's weight lies on genes that these samples measure.}
  own_mrna_share: {heading: Share of own mRNA, style: share, meaning: how much of the activity's weight lies on the regulator's own transcript.}
  changed: {heading: "Changed in {unit}", meaning: "it is further from zero there than unrelated genes would put it (q ≤ {q})."}

regulon:
  name: {heading: Regulator}
  gene: {heading: Gene}
  role: {heading: Relation, meaning: "a target that the regulator is known to raise or lower, or its own transcript."}
  weight: {heading: Weight, meaning: "the activity is the sum of its genes' standard scores, each times its weight. The {listed} weightiest are listed."}
  share: {heading: Share of all weight, style: share}

ends:
  name: {heading: Name}
  sample: {<<: *sample, filter: false}
  end: {heading: Among the, filter: true}
  activity: {heading: Activity, meaning: "in standard deviations from the cohort's average sample. Up to {listed} are listed at either end, from the top down."}
  q_value: *q_value

regulators:
  sample: *sample
  name: {heading: Regulator, link: feature, filter: true}
  direction: *direction
  activity: {heading: Activity, meaning: in standard deviations from the cohort's average sample.}
  q_value: *q_value
  supported: *supported

pathways:
  pathway: *pathway
  id: {heading: Name in the files}
  collection: {heading: Collection, filter: true}
  changed: {heading: "Changed in {unit}", meaning: "its IPAs, PARADIGM's activities of its parts, are further from zero there than random genes would make them (q ≤ {q})."}
  up: {heading: Up}
  down: {heading: Down}
  genes_measured: {heading: Share of genes measured, style: share}
  score: {heading: Mean absolute IPA}
  inference: {heading: Inference, meaning: "exact, or by belief propagation (bp), which approximates a pathway that is too tangled."}
  measured: {<<: *measured, hidden: true}
  is_changed: {heading: Changed anywhere, filter: true, hidden: true}
  genes: {heading: Member gene, filter: true, typed: true, hidden: true}

changes:
  sample: *sample
  pathway: *pathway
  method: {heading: Method, filter: true, meaning: "a footprint is judged by the genes that respond to the pathway, and PARADIGM by the pathway's own members."}
  direction: {<<: *direction, meaning: "for PARADIGM, the sign of the mean activity of all parts, inhibitors included."}
  q_value: *q_value
  raising:
    heading: Evidence for up
    link: feature
    filter: true
    typed: true
    empty: none stands out
    meaning: >-
      with “evidence for down”, the {behind} genes that weigh most in this {one}. For PARADIGM they are the members with the largest IPAs. For a footprint
      they are responses, not causes: a gene that the pathway represses is evidence for up when it is low.
  lowering: {heading: Evidence for down, link: feature, filter: true, typed: true, empty: none stands out}
  measured: {<<: *measured, meaning: "at least half of a PARADIGM pathway's genes have expression data. A footprint uses only measured genes."}

members:
  pathway: *pathway
  gene: {<<: *gene, typed: true}
  raises: {heading: "Evidence for up, in {unit}", meaning: "with “evidence for down”, in how many of the {unit} with this pathway changed the gene is among the {behind} that weigh most."}
  lowers: {heading: "Evidence for down, in {unit}"}

edges:
  source: {heading: Upstream, link: feature, filter: true}
  target: {heading: Downstream, link: feature, filter: true}
  probability: {heading: Probability, style: share, meaning: "that perturbing the upstream gene has all the effects of perturbing the downstream one. Near 0.5, an edge is a toss-up."}
  in_network: {heading: In the network, filter: true}
  implied: {heading: Follows from others, filter: true}

baselines:
  method: {heading: Method}
  ap_hidden_direct: {heading: Direct scores, meaning: "the average precision, which is 1 if all hidden labels rank first."}
  ap_hidden_propagated: {heading: With network propagation, meaning: "this also credits the genes downstream of a perturbed one, which labels do not name, so it is usually lower."}
  chance: {heading: Chance}

intake:
  data: {heading: Data}
  action: {heading: Action}
  number: {heading: Number}
  detail: {heading: Detail}
