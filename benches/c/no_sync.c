/* Preloaded into the peers that have no setting to stop them from waiting for the disk. */

int fsync(int file) {
  (void)file;
  return 0;
}
