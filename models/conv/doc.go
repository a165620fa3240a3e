// Package conv provides the convolutional RBM with probabilistic max-pooling (Lee, Grosse, Ranganath and Ng, 2009),
// the convolutional [DBN] that stacks them, and the [Classifier] that such a stack is fine-tuned into.
//
// Each layer sees the pooled units of the one below as an image with a channel for each filter. A layer whose
// filters are as large as that image, with a pool of 1, is a plain RBM.
package conv
