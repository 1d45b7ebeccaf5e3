"""Our models as GPflow's. Importing this package loads TensorFlow, quietly."""

from multiband_gp.kernels import tensorflow

tensorflow()
