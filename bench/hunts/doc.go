// Package hunts times the search for each bug of the two zoos. It uses only the released
// API, so that internal/tools/clusters can copy it into an older checkout.
package hunts
