package workflow

import (
	"slices"

	"github.com/deepbelief/deepbelief/trainers"
	"github.com/deepbelief/deepbelief/units"
)

// HiddenUnits names a kind of hidden unit. Empty means binary.
type HiddenUnits string

// The kinds of hidden unit. Package units describes them.
const (
	BinaryUnits   HiddenUnits = "binary"
	SpinUnits     HiddenUnits = "spin"
	GaussianUnits HiddenUnits = "gaussian"
	ReLUUnits     HiddenUnits = "relu"
	DReLUUnits    HiddenUnits = "drelu"
)

// side returns that many units, or nil for an unknown kind.
func (h HiddenUnits) side(size int) units.Side {
	switch h {
	case "", BinaryUnits:
		return units.Binary(size)
	case SpinUnits:
		return units.Side{units.Spin(size)}
	case GaussianUnits:
		return units.Side{units.Gaussian{Size: size}}
	case ReLUUnits:
		return units.Side{units.ReLU{Size: size}}
	case DReLUUnits:
		return units.Side{units.NewDReLU(size)}
	}
	return nil
}

func (h HiddenUnits) check(setting string) error {
	return require(h.side(1) != nil, setting, h, "binary, spin, gaussian, relu or drelu")
}

// methodOver is the default method for these units over others. Rectified units and unbounded
// ones can drive each other without bound, which only chains that persist get far enough to notice.
func (h HiddenUnits) methodOver(below units.Side) trainers.Method {
	if (h == ReLUUnits || h == DReLUUnits) && !below.IsDiscrete() {
		return trainers.Persistent
	}
	return trainers.Contrastive
}

// withLearnedVariances returns the side with its Gaussian units learning their σ, down to minSigma unless that is 0.
func withLearnedVariances(side units.Side, minSigma float64) units.Side {
	side = slices.Clone(side)
	for i, group := range side {
		gaussian, ok := group.(units.Gaussian)
		if ok {
			learned := units.NewLearnedGaussian(gaussian.Size)
			learned.MinSigma = minSigma
			side[i] = learned
		}
	}
	return side
}
