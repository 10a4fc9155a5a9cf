"""The count-based model of Almić and Šnajder (2014)."""
