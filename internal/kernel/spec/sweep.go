package spec

// A sweep hashes the positions of half of its lanes. The lane PartnerLane further on takes that hash times
// PartnerMultiplier, which is 2³² over the golden ratio, so that the pairs cover the square evenly.
const (
	PartnerLane       = 16
	PartnerMultiplier = 0x9e3779b9
)
