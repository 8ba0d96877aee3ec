"""Flow and mass cytometry: each FCS file is a bag of cells, read by FlowIO."""
