package spec

const (
	// TrialStep is added to the second half of a key for each trial of a binomial. It is 2³²/φ.
	TrialStep = 0x9e3779b9
	// FarCut is the cut, in standard deviations, past which a normal's tail is drawn from its hazard.
	FarCut = 8
)
