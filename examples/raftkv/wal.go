package raftkv

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"
)

// A record of the log is its length, its checksum, and a message that holds one save.
const recordHeader = 8

// wal is a replica's log file. A nil wal keeps nothing.
type wal struct {
	file   *os.File
	noSync bool
}

// openWAL passes each save in the file to apply. It cuts off a last record that was not written whole.
func openWAL(path string, noSync bool, apply func(*raftpb.HardState, []*raftpb.Entry)) (*wal, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(file)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	whole := 0
	for save, size := nextRecord(data); save != nil; save, size = nextRecord(data[whole:]) {
		apply(&raftpb.HardState{Term: save.Term, Vote: save.Vote, Commit: save.Commit}, save.Entries)
		whole += size
	}
	// What a crashed process wrote may not have reached the disk yet, and nor may the file's name.
	if err := errors.Join(file.Truncate(int64(whole)), file.Sync(), syncFolder(filepath.Dir(path))); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &wal{file, noSync}, nil
}

func nextRecord(data []byte) (save *raftpb.Message, size int) {
	if len(data) < recordHeader {
		return nil, 0
	}
	size = recordHeader + int(binary.BigEndian.Uint32(data))
	if size == recordHeader || size > len(data) || crc32.ChecksumIEEE(data[recordHeader:size]) != binary.BigEndian.Uint32(data[4:]) {
		return nil, 0
	}
	save = new(raftpb.Message)
	if proto.Unmarshal(data[recordHeader:size], save) != nil {
		return nil, 0
	}
	return save, size
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

func (w *wal) save(hard *raftpb.HardState, entries []*raftpb.Entry) error {
	if w == nil || raft.IsEmptyHardState(hard) && len(entries) == 0 {
		return nil
	}
	save := &raftpb.Message{Entries: entries}
	if hard != nil {
		save.Term, save.Vote, save.Commit = hard.Term, hard.Vote, hard.Commit
	}
	record, err := proto.MarshalOptions{}.MarshalAppend(make([]byte, recordHeader), save)
	if err != nil {
		return err
	}
	binary.BigEndian.PutUint32(record, uint32(len(record)-recordHeader))
	binary.BigEndian.PutUint32(record[4:], crc32.ChecksumIEEE(record[recordHeader:]))
	if _, err := w.file.Write(record); err != nil || w.noSync {
		return err
	}
	return w.file.Sync()
}

func (w *wal) close() error {
	if w == nil {
		return nil
	}
	return w.file.Close()
}
