// Package migration holds seed files that releases wrote. Each must reproduce its
// cause in every later release, and pass once its bug is fixed.
//
// Under testdata, a folder named 1 has the files of commit 91f5c69, in format 1, and one
// named 2 those of commit 07984d7. The first release lacks a disk and fresh globals, so the
// second wrote those two files of folder 1, under the first rules. Never edit or regenerate
// the files or their programs. The zoo needs no copy, since its lines are in the golden digests.
// At a release that raises choice.CurrentRules, add a folder.
//
// RACELAB_FULL=1 adds the rest of the zoo's files, and its fixed twins.
package migration
