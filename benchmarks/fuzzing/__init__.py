"""The targets of `benchmarks.fuzz`.

Each module has `seeds()`, valid inputs to start from; `WORDS`, which the fuzzer splices in; and
`run(data, folder)`, which makes files of an input in an empty folder and reads them.
"""
