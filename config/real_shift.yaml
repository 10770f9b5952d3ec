# The SHIFT and CircleMap targets on local files in ../shared/data (TCGA Research Network):
#   snakemake shift_rb1 shift_tp53 shift_nfe2l2 shift_ranking paradigm_circlemap \
#       --cores 2 --configfile config/real_data.yaml config/real_shift.yaml

pathways:
  local_shift_example: ../shared/data/pathways/superpathway/shift_example_pathway.tab

datasets:
  lusc_counts:
    expression: ../shared/data/tcga/lusc/expr_htseq_counts.tsv.gz
    gene_map: ../shared/data/tcga/reference/gencode_v22.probemap.tsv.gz
    symbols: ../shared/data/tcga/reference/hgnc_symbols.tsv.gz
    mutations: ../shared/data/tcga/lusc/mutations_firehose.maf.tsv.gz
    copy_number: ../shared/data/tcga/lusc/cn_gene_log2ratio.tsv.gz

paradigm_circlemap: {dataset: brca_rsem, collection: local_pid_v1}
shift_rb1: {dataset: gbm_counts, collection: local_global_v1}
shift_tp53: {dataset: gbm_counts, collection: local_global_v1}
shift_nfe2l2: {dataset: lusc_counts, collection: local_shift_example}
shift_ranking: {dataset: gbm_counts, collection: local_global_v1}
