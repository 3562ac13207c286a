"""Language models that review a note against its transcript, alone or as a panel."""
