"""From variance components to the precision and cost of any design, and to the best one."""
