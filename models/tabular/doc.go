// Package tabular is the model of a table: it gives the distribution of any column given any others, exactly and
// in one pass, and so fills blanks, predicts, samples and scores without a Markov chain.
//
// Each [Column] is one variable with a few dozen states: its categories, its distinct values, or bins and spikes.
// The known cells of a row are clamped, and an unknown one is absent. Rectified hidden units take their means from
// the clamped cells by recognition weights, and give each unknown column a field by generative weights. A column's
// distribution is the Boltzmann distribution of its states in that field:
//
//	h = max(0, x·R + b)
//	field = h·G + a
//	p(state k of column c | known cells) ∝ exp(biasₖ + Σ field꜀ᵢ·featureᵢ(k))
//
// This is one mean-field pass of an RBM with its weights untied, as in the order-agnostic NADE of Uria, Murray and
// Larochelle (2014). Beside it, the numeric columns form a Gaussian machine with lateral weights, whose conditionals
// have a closed form for any pattern of blanks. Its guesses are among the inputs x, its log density is among the
// features of each state, and it places an answer within a bin. So a relation such as a sum holds exactly.
//
// Training, which is trainers.Trainer.Table, hides some of each row's cells. The positive phase is their true
// states, and the negative phase their distributions.
//
// # Cells
//
// Cells go in and out as [Cells], in the data's own units. The model holds no training rows.
package tabular
