"""What every other package needs: errors, files, progress and the size of the job."""
