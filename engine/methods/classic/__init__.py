"""Older published methods, which newer ones are compared with.

With more than two classes, each class is set against the rest. Restarts, thresholds and powers are
chosen on the training bags alone. The defaults were chosen on the five classic sets, with other
folds than those of any reported figure.
"""

INSTANCE_FAMILY = "Classic: finding the instances"
KERNEL_FAMILY = "Classic: bag kernels"
