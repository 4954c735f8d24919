"""The public matrices and graphs, by their places in the folder of real data."""

PUBLIC = {
    "football": "graphs/football.gml",
    "email-Eu-core": "graphs/email-Eu-core.txt",
    "polblogs": "graphs/polblogs.gml.gz",
    "cora": "graphs/cora_edgelist.txt",
    "facebook": "graphs/facebook_edges.csv.gz",
    "email-Enron": "graphs/email-Enron.txt.gz",
    "mhd1280b": "matrices/mhd1280b.mtx",
    "bcsstk13": "matrices/bcsstk13.mtx.gz",
    "bcspwr10": "matrices/bcspwr10.mtx",
    "bcsstk25": "matrices/bcsstk25.mtx.gz",
    "bfly": "matrices/bfly.mtx.gz",
}
