// h5py's `lzf` filter, for reading.
#ifndef UFM_DATA_FORMATS_HDF5_LZF_H
#define UFM_DATA_FORMATS_HDF5_LZF_H

// May be called again.
void hdf5_lzf_register(void);

#endif
