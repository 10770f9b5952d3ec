# The NEMπ paper's studies on real data: docs/nempi_paper.md explains every key.

nempi_paper:
  crispr:
    recipe: paper
    screens:
      - {dataset: adamson_pilot, title: Pilot}
      - {dataset: adamson_main, p_genes: 10, title: "Main, 10 P-genes"}
      - {dataset: adamson_main, p_genes: 15, title: "Main, 15 P-genes"}
      - {dataset: adamson_epistasis_1, title: Epistasis 1}
      - {dataset: adamson_epistasis_2, title: Epistasis 2}
      - {dataset: adamson_epistasis_3, title: Epistasis 3}
    unlabelled: 0.5
    also_unlabelled: [0.1, 0.9]
    cells_per_label: null

  cancer:
    dataset: brca
    recipe: paper
    estimator: paper
    copy_number_cut: 0.3
    network: string
    gene_sets: go
    leave_one_out: {batches: 20, without: []}
    pan_cancer:
      p_genes: 10
      # The paper's, from Bailey et al., Cell 2018. The last four are new symbols of earlier ones.
      genes: [
        ABL1, ACVR1B, ALK, AR, ARAF, ATXN3, AXIN2, BCL2, BRCA2, CACNA1A, CBWD3, CDKN2C, CHD8, CHEK2,
        DAZAP1, EGR3, EPHA3, ESR1, FGFR1, GRIN2D, H3F3A, H3F3C, HGF, HIST1H1C, IL7R, IRF2, IRF6,
        JAK1, JAK2, JAK3, KMT2A, KRT222, LEMD2, MACF1, MGMT, MLH1, MSH2, MSH3, MYC, NOTCH2, PAX5,
        PGR, PIK3CB, PIK3CG, PLXNB2, PMS1, PMS2, POLE, POLQ, PTPRC, RARA, RHEB, RNF111, RPL5,
        SETBP1, SMARCA1, TBL1XR1, THRAP3, TLR4, TRAF3, UNCX, USP9X, ZC3H12A,
        ZNG1C, H3-3A, H3-5, H1-2,
      ]
