package disk

import (
	"fmt"
	"os"
	"testing"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simdisk"
)

const (
	blockSize = 4096
	perRun    = 1000 // operations, so that setting a run up hardly counts
)

func writeAndSync(path string) {
	f, block := get(os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)), make([]byte, blockSize)
	for i := range int64(perRun) {
		get(f.WriteAt(block, i%64*blockSize))
		must(f.Sync())
	}
	must(f.Close())
}

func perOperation(b *testing.B) { b.ReportMetric(float64(b.Elapsed())/float64(b.N*perRun), "ns/op") }

func BenchmarkWriteAndSync(b *testing.B) {
	b.Run("real", func(b *testing.B) {
		path := b.TempDir() + "/f"
		for range b.N {
			writeAndSync(path)
		}
		perOperation(b)
	})
	b.Run("simulated", func(b *testing.B) {
		sim.Bench(b, func(t *sim.T) {
			simdisk.Mount(t, data)
			writeAndSync(data + "/f")
		}, sim.Base(1))
		perOperation(b)
	})
}

// BenchmarkPowerLoss times a restart, some writes and a power loss, on disks that hold more and more synced data.
func BenchmarkPowerLoss(b *testing.B) {
	const lossesPerRun = 20 * perRun // or filling the disk would count
	for _, size := range []struct{ synced, unsynced int64 }{{256, 1}, {4096, 1}, {256, 16}} {
		b.Run(fmt.Sprintf("%d blocks, %d unsynced", size.synced, size.unsynced), func(b *testing.B) {
			block := make([]byte, blockSize)
			sim.Bench(b, func(t *sim.T) {
				disks, blocks := simdisk.Mount(t, data), size.synced
				db := run(t, "db", func() {
					f := open("f", os.O_CREATE)
					for i := range blocks {
						get(f.WriteAt(block, i*blockSize))
					}
					if blocks == size.synced {
						must(f.Sync())
						syncFolder(data)
					}
				})
				blocks = size.unsynced
				for range lossesPerRun {
					disks.PowerLoss(db)
					db.Restart()
					t.Settle()
				}
			}, sim.Base(1), sim.NoAccessPoints(), sim.MaxSteps(1<<30))
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*lossesPerRun), "ns/op")
		})
	}
}
