package conv

import (
	"cmp"
	"fmt"
	"math"

	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"

	"github.com/deepbelief/deepbelief/graph"
	"github.com/deepbelief/deepbelief/layers"
	"github.com/deepbelief/deepbelief/models"
	"github.com/deepbelief/deepbelief/ops"
	"github.com/deepbelief/deepbelief/units"
)

// DBN is one or more convolutional RBMs, each a model of the pooled units of the one below.
type DBN struct {
	// Layers runs from the data upward.
	Layers []*RBM
	models.Info
}

// NewDBN returns a stack of new RBMs over images that these units hold.
func NewDBN(visible units.Side, image ops.Image, shapes []Shape, seed uint64) (*DBN, error) {
	d := &DBN{}
	for i, shape := range shapes {
		layer, err := NewRBM(visible, image, shape, seed+uint64(i))
		if err != nil {
			return nil, errors.Wrapf(err, "layer %d", i+1)
		}
		d.Layers = append(d.Layers, layer)
		image, _ = shape.Output(image) // NewRBM has checked it
		visible = units.Binary(image.Cells())
	}
	return d, d.Validate()
}

// Randomise gives the filters random weights of a size that backpropagation can start from, and leaves most blocks
// off, as pre-training does. That is the baseline which shows what pre-training is worth.
func (d *DBN) Randomise(seed uint64) {
	const gain, blockBias = 5, -3
	for i, layer := range d.Layers {
		weights, inputs := layer.Weights.Float32s(), layer.Weights.Shape()[0]
		clear(weights)
		units.NewNoise(seed, 1, uint64(i)).AddNormal(weights, gain/math.Sqrt(float64(inputs)))
		for filter := range layer.Filters {
			layer.HiddenBias.Float32s()[filter] = float32(blockBias - math.Log(float64(layer.Blocks().Members)))
		}
	}
}

// Inputs is the units that hold the data.
func (d *DBN) Inputs() units.Side { return d.Layers[0].Visible }

// Top is the last layer.
func (d *DBN) Top() *RBM { return d.Layers[len(d.Layers)-1] }

// Cells is the largest of the layers' [RBM.Cells].
func (d *DBN) Cells() (cells int) {
	for _, layer := range d.Layers {
		cells = max(cells, layer.Cells())
	}
	return cells
}

// AtOnce is the number of images whose patches fit a cache together.
func (d *DBN) AtOnce() int { return min(max(1, (1<<20)/d.Cells()), 100) }

// Up passes images through the first depth layers, and gives the last one's pooled means.
func (d *DBN) Up(b *graph.Builder, x *gorgonia.Node, depth int) *gorgonia.Node {
	for _, layer := range d.Layers[:depth] {
		x = layer.Layer(b).Pooled(x)
	}
	return x
}

// Outline implements models.Outlined, with the way up.
func (d *DBN) Outline(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	return d.Up(b, x, len(d.Layers))
}

// Kind is "conv".
func (*DBN) Kind() string { return "conv" }

func layerPrefix(layer int) string { return fmt.Sprintf("layer.%d.", layer) }

// Parameters returns each layer's, after layer.N.
func (d *DBN) Parameters() (parameters []models.Parameter) {
	for i, layer := range d.Layers {
		parameters = append(parameters, models.Prefixed(layerPrefix(i), layer.Parameters())...)
	}
	return parameters
}

// Validate implements models.Model.
func (d *DBN) Validate() error {
	if len(d.Layers) == 0 {
		return errors.New("a convolutional net needs at least one layer")
	}
	image := d.Layers[0].Image
	for i, layer := range d.Layers {
		err := layer.Validate()
		if err == nil && layer.Image != image {
			err = errors.Errorf("it takes images of %v, and the layer below gives %v", layer.Image, image)
		}
		if err != nil {
			return errors.Wrapf(err, "layer %d", i+1)
		}
		image, _ = layer.Output(image) // Validate has checked it
	}
	return nil
}

// details is what a file says of a stack.
type details struct {
	Image  ops.Image `json:"image"`
	Shapes []Shape   `json:"shapes"`
}

// Architecture implements models.Model.
func (d *DBN) Architecture() models.Architecture {
	sides, stored := []units.Side{d.Inputs()}, details{Image: d.Layers[0].Image}
	for _, layer := range d.Layers {
		sides = append(sides, layers.DetectionUnits(layer.Patches(), layer.Filters))
		stored.Shapes = append(stored.Shapes, layer.Shape)
	}
	return models.Architecture{Layers: sides, Details: stored}
}

func init() {
	models.Register("conv", assembleDBN)
	models.Register("conv-classifier", assembleClassifier)
}

func assembleDBN(s models.Stored) (*DBN, error) {
	var stored details
	if err := cmp.Or(s.WantLayers(2, math.MaxInt), s.ReadDetails(&stored)); err != nil {
		return nil, err
	}
	d, visible, image := &DBN{}, s.Layers[0], stored.Image
	for i, shape := range stored.Shapes {
		prefix := layerPrefix(i)
		d.Layers = append(d.Layers, &RBM{
			Visible: visible, Image: image, Shape: shape, Weights: s.Tensors[prefix+"filters"],
			VisibleBias: s.Tensors[prefix+"visible_bias"], HiddenBias: s.Tensors[prefix+"hidden_bias"],
		})
		var err error
		image, err = shape.Output(image)
		if err != nil {
			return nil, errors.Wrapf(err, "layer %d", i+1)
		}
		visible = units.Binary(image.Cells())
	}
	return d, d.Validate()
}
