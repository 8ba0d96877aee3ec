"""Parts that several methods are built from: the SVM, scaling, prototypes and bag summaries.

`moments` measures the scaling, and a kernel method folds it into the pass that reads the instances.
So no scaled copy is made, and sparse data is centred without becoming dense.
"""
