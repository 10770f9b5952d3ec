"""What users' tables say of tumours or cells: labels, clinical columns and survival."""
