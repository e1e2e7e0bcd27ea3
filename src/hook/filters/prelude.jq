# A filter must never fail, or its object goes stale in the snapshot. These leave a value of the
# wrong type as it is, for the decoder to report.
def object(f): if type == "object" then f else . end;
def array(f): if type == "array" then map(object(f)) else . end;
def otherwise(v): if . == null then v else . end;
