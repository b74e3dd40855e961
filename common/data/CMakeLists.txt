add_library(ufm_data STATIC columns.c dataset.c doubts.c foreign.c gather.c image_file.c schema.c schema_json.c source.c unpack.c
    formats/hdf5.c formats/hdf5_absence.c formats/hdf5_attribute.c formats/hdf5_images.c formats/hdf5_lzf.c
    formats/hdf5_matlab.c formats/matlab.c formats/matlab5.c formats/npy.c formats/npz.c formats/table.c
    numpy/header.c numpy/values.c
    table/layout.c table/marks.c table/number.c table/options.c table/sample.c table/scan.c)
target_link_libraries(ufm_data PUBLIC ufm_network PRIVATE dependency::hdf5
    dependency::archive dependency::jansson dependency::liblzf dependency::matio dependency::zip dependency::zlib)
