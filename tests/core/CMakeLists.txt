gb_add_test(core arithmetic.cpp batches.cpp dataset.cpp defaults.cpp growth.cpp identity.cpp model.cpp params.cpp search.cpp train.cpp workers.cpp)
