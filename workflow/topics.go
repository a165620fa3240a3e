package workflow

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/deepbelief/deepbelief/dataset"
	"github.com/deepbelief/deepbelief/models"
	"github.com/deepbelief/deepbelief/trainers"
)

// Topics is the design of a replicated softmax on documents.
type Topics struct {
	Vocabulary string `placeholder:"FILE" help:"The words, one to a line. The first is word 1 of the counts."`
	Words      *int   `placeholder:"N" help:"How many of plain text's commonest words to keep, if there is no vocabulary (default: 2000)."`
	SparseCD   `set:"hidden=50" set:"epochs=10, or enough for 2,000 steps" set:"solver=adam" set:"rate=0.004"`
}

func (t Topics) words() int { return valueOr(t.Words, 2000) }

// Check implements Design.
func (t Topics) Check() error {
	return cmp.Or(requireRange("words", t.words(), 1, dataset.MaxVocabulary), t.over(trainers.DefaultTopics(1)).Validate())
}

// Inputs names the vocabulary's file.
func (t Topics) Inputs() []string { return []string{t.Vocabulary} }

// Plan implements Design.
func (t Topics) Plan(ctx context.Context, data Data) (*Plan, error) {
	var vocabulary []string
	if t.Vocabulary != "" {
		words, err := data.Vocabulary(t.Vocabulary)
		if err != nil {
			return nil, err
		}
		vocabulary = words
	}
	documents, err := data.Documents(ctx, vocabulary, t.words())
	if err != nil {
		return nil, err
	}
	Inform(ctx, "%s: %d documents over %d words", data.Path, len(documents.Counts), len(documents.Vocabulary))
	settings := t.over(trainers.DefaultTopics(len(documents.Counts)))
	train := func(ctx context.Context, trainer *trainers.Trainer) (models.Model, error) {
		return trainer.Topics(ctx, documents, settings)
	}
	return &Plan{Train: train}, nil
}

func init() {
	Register(func(m *models.Topics) any { return topicModel{m} })
}

// topicModel is the adapter of a replicated softmax.
type topicModel struct{ model *models.Topics }

func (t topicModel) Transform(ctx context.Context, data Data) (*Table, error) {
	documents, err := data.Documents(ctx, t.model.Vocabulary, 0)
	if err != nil {
		return nil, err
	}
	codes, err := t.model.Codes(documents.Counts)
	if err != nil {
		return nil, err
	}
	return featureTable(codes), nil
}

func (t topicModel) Evaluate(ctx context.Context, data Data, settings Evaluation) (s Summary, err error) {
	if err := onDataAlone(t.model, data, settings); err != nil {
		return s, err
	}
	documents, err := data.Documents(ctx, t.model.Vocabulary, 0)
	if err != nil {
		return s, err
	}
	perplexity, unigram, err := t.model.Perplexity(documents.Counts, valueOr(settings.Seed, defaultSeed))
	if err != nil {
		return s, err
	}
	s.AddFact("rows", len(documents.Counts))
	s.AddFigure(Figure{
		Name: "perplexity", Value: perplexity, Unit: "words", Better: Lower,
		Baseline: &Baseline{Name: "unigram_perplexity", Rule: "the words' overall shares", Value: unigram},
	})
	return s, nil
}

func (t topicModel) Describe() (s Summary) {
	lists := t.model.TopWords(10)
	var lines []string
	for unit, words := range lists {
		lines = append(lines, fmt.Sprintf("h%d: %s", unit+1, strings.Join(words, " ")))
	}
	s.AddFact("top_words", lists, lines...)
	return s
}
