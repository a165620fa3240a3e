package trainers

import (
	"fmt"
	"math"

	"github.com/pkg/errors"
)

// SettingError is a setting that is out of its range.
type SettingError struct {
	// Name is in words, such as "weight decay".
	Name  string
	Value any
	// Allowed completes the sentence "it must be".
	Allowed string
}

func (e *SettingError) Error() string {
	return fmt.Sprintf("%s is %v; it must be %s", e.Name, e.Value, e.Allowed)
}

// Require returns a *SettingError unless ok.
func Require(ok bool, name string, value any, allowed string) error {
	if ok {
		return nil
	}
	return errors.WithStack(&SettingError{Name: name, Value: value, Allowed: allowed})
}

func atLeast(field string, value, least int) error {
	return Require(value >= least, field, value, fmt.Sprintf("at least %d", least))
}

func positive(field string, value float64) error {
	return Require(value > 0 && !math.IsInf(value, 0), field, value, "a finite number above 0")
}

func fraction(field string, value float64) error {
	return Require(value >= 0 && value <= 1, field, value, "from 0 to 1")
}

func weight(field string, value float64) error {
	return Require(value >= 0 && value <= 1000, field, value, "from 0 to 1,000")
}

func belowOne(field string, value float64) error {
	return Require(value >= 0 && value < 1, field, value, "from 0 to below 1")
}
