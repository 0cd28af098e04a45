package child

import "os"

// TempDir makes a folder that is removed when remove is called or this program ends.
func TempDir(prefix string) (dir string, remove func(), err error) {
	dir, err = os.MkdirTemp("", prefix)
	if err != nil {
		return "", nil, err
	}
	// A process that is being killed at the same moment may still add a file.
	remove, err = atExit(`/bin/rm -rf -- "$1" || { sleep 1; /bin/rm -rf -- "$1"; }`, dir)
	if err != nil {
		os.Remove(dir)
		return "", nil, err
	}
	return dir, remove, nil
}
