"""What the jobs of the DAG do."""
