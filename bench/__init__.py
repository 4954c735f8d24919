"""The benchmarks. A folder uses only those above it.

harness       timing, processes, tables and the chart
problems      matrices and measurements, and the check of an answer
solvers       eigenscape and its peers behind one interface
comparison    eigenscape beside tuned peers, SciPy and Pymanopt
scaling       the kernels, growth, ranks and mapped files
applications  the models' speed and rates of success
publishing    the stored results, and the pages that are written from them
gpu           eigenscape beside CuPy and PyTorch
"""
