// Package formats adds to package dataset the formats that need large libraries: Excel workbooks and Parquet.
// Import it for that effect, or import only the one of packages xlsx and parquet that is needed.
package formats

import (
	_ "github.com/deepbelief/deepbelief/dataset/parquet" // registers itself
	_ "github.com/deepbelief/deepbelief/dataset/xlsx"    // registers itself
)
