//! The pointers that applications pass, each with the one reader that follows it. None outlives its call, except a
//! `HostPointer` or `UserData`.

use std::ffi::{CStr, c_char, c_void};
use std::marker::PhantomData;

use jetcl_runtime::transfer::{Pitched, Place};
use opencl_sys::{CL_INVALID_VALUE, cl_int, cl_uint};

use crate::error::{ApiError, ApiResult, require};

/// Where a result goes, if it is wanted.
#[repr(transparent)]
pub(crate) struct Out<T>(*mut T);

impl<T> Out<T> {
    pub(crate) const NULL: Out<T> = Out(std::ptr::null_mut());

    /// # Safety
    ///
    /// The pointer is null or can be written.
    pub(crate) unsafe fn from_c(pointer: *mut c_void) -> Out<T> {
        Out(pointer.cast())
    }

    pub(crate) fn is_wanted(&self) -> bool {
        !self.0.is_null()
    }

    pub(crate) fn set(&self, value: T) {
        if self.is_wanted() {
            // SAFETY: the application passed it to be written.
            unsafe { self.0.write_unaligned(value) };
        }
    }

    /// The place of a later result in an array.
    ///
    /// # Safety
    ///
    /// The array is absent, or long enough.
    pub(crate) unsafe fn element(&self, index: usize) -> Out<T> {
        if self.is_wanted() { Out(self.0.wrapping_add(index)) } else { Out::NULL }
    }
}

/// An array whose length other arguments give.
#[repr(transparent)]
pub(crate) struct Array<T>(*const T);

impl<T> Array<T> {
    pub(crate) const NULL: Array<T> = Array(std::ptr::null());

    pub(crate) fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// # Safety
    ///
    /// OpenCL's rules give the array this length, unless it is absent.
    pub(crate) unsafe fn read(&self, length: usize) -> Option<&[T]> {
        // SAFETY: as above.
        (!self.is_null()).then(|| unsafe { std::slice::from_raw_parts(self.0, length) })
    }
}

/// A count and then an array.
pub(crate) struct List<T>(cl_uint, Array<T>);

impl<T> List<T> {
    pub(crate) const EMPTY: List<T> = List(0, Array(std::ptr::null()));

    /// # Safety
    ///
    /// The pointer is null or leads to `count` items.
    pub(crate) unsafe fn from_c(count: cl_uint, items: *mut c_void) -> List<T> {
        List(count, Array(items.cast()))
    }

    /// Refuses with `code` unless the count and the array agree on whether there are any.
    pub(crate) fn items(&self, code: cl_int) -> ApiResult<&[T]> {
        require((self.0 == 0) == self.1.is_null(), code, "a list is NULL with a count, or not NULL with none")?;
        // SAFETY: `from_c`'s caller vouched for it.
        Ok(unsafe { self.1.read(self.0 as usize) }.unwrap_or_default())
    }

    pub(crate) fn at_least_one(&self) -> ApiResult<&[T]> {
        require(self.0 > 0, CL_INVALID_VALUE, "a list is empty")?;
        self.items(CL_INVALID_VALUE)
    }
}

/// Room for a number of results, and for how many there are.
pub(crate) struct OutList<T> {
    capacity: cl_uint,
    items: Out<T>,
    count: Out<cl_uint>,
}

impl<T> OutList<T> {
    /// # Safety
    ///
    /// Each pointer is null or can be written, `items` for `capacity` of them.
    pub(crate) unsafe fn from_c(capacity: cl_uint, items: *mut c_void, count: *mut c_void) -> OutList<T> {
        OutList { capacity, items: Out(items.cast()), count: Out(count.cast()) }
    }

    pub(crate) fn require_room(&self) -> ApiResult<()> {
        require(self.capacity > 0 || !self.items.is_wanted(), CL_INVALID_VALUE, "num_entries is 0")
    }

    pub(crate) fn require_wanted(&self) -> ApiResult<()> {
        require(self.items.is_wanted() || self.count.is_wanted(), CL_INVALID_VALUE, "both outputs are NULL")?;
        self.require_room()
    }

    /// Makes as many items as there is room for.
    pub(crate) fn put_some(self, items: impl ExactSizeIterator<Item = T>) {
        self.count.set(items.len() as cl_uint);
        let room = if self.items.is_wanted() { self.capacity as usize } else { 0 };
        for (index, item) in items.take(room).enumerate() {
            // SAFETY: the index is below the capacity.
            unsafe { self.items.element(index) }.set(item);
        }
    }

    /// Makes all of the items or none.
    pub(crate) fn put_all(self, items: impl ExactSizeIterator<Item = T>) -> ApiResult<()> {
        let fits = !self.items.is_wanted() || self.capacity as usize >= items.len();
        require(fits, CL_INVALID_VALUE, "there is no room for all of the results")?;
        self.put_some(items);
        Ok(())
    }
}

/// A size and then a pointer to that many bytes.
pub(crate) struct SizeThenBytes {
    pub(crate) size: usize,
    bytes: Array<u8>,
}

impl SizeThenBytes {
    /// # Safety
    ///
    /// The pointer is null or leads to `size` bytes.
    pub(crate) unsafe fn from_c(size: usize, bytes: *mut c_void) -> SizeThenBytes {
        SizeThenBytes { size, bytes: Array(bytes.cast()) }
    }

    pub(crate) fn is_null(&self) -> bool {
        self.bytes.is_null()
    }

    pub(crate) fn bytes(&self) -> Option<&[u8]> {
        // SAFETY: `from_c`'s caller vouched for it, and no array can be larger.
        (self.size <= isize::MAX as usize).then(|| unsafe { self.bytes.read(self.size) }).flatten()
    }

    /// The bytes as one value, if they are there and of its size.
    ///
    /// # Safety
    ///
    /// OpenCL's rules say that they are a `T`.
    pub(crate) unsafe fn value<T>(&self) -> Option<T> {
        // SAFETY: as above.
        (self.size == size_of::<T>() && !self.is_null()).then(|| unsafe { self.bytes.0.cast::<T>().read_unaligned() })
    }
}

/// The same, in the other order.
pub(crate) struct BytesThenSize(pub(crate) SizeThenBytes);

impl BytesThenSize {
    /// # Safety
    ///
    /// As for [`SizeThenBytes::from_c`].
    pub(crate) unsafe fn from_c(bytes: *mut c_void, size: usize) -> BytesThenSize {
        BytesThenSize(SizeThenBytes { size, bytes: Array(bytes.cast()) })
    }
}

/// A C string, or null.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub(crate) struct Text(*const c_char);

impl Text {
    /// # Safety
    ///
    /// The pointer is null or leads to a string.
    pub(crate) unsafe fn from_c(pointer: *const c_char) -> Text {
        Text(pointer)
    }

    pub(crate) fn bytes(&self) -> Option<&[u8]> {
        // SAFETY: the application passed it as a string.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    /// Null reads as empty.
    pub(crate) fn text(&self, code: cl_int) -> ApiResult<&str> {
        str::from_utf8(self.bytes().unwrap_or_default()).map_err(|error| ApiError::new(code, error.to_string()))
    }

    /// Where a length other than 0 stands in for the terminator.
    ///
    /// # Safety
    ///
    /// The application gave this length.
    pub(crate) unsafe fn bytes_of_length(&self, length: usize) -> Option<&[u8]> {
        if length == 0 || self.0.is_null() {
            return self.bytes();
        }
        // SAFETY: as above.
        Some(unsafe { std::slice::from_raw_parts(self.0.cast(), length) })
    }
}

/// A list of properties that ends in 0, or null.
#[repr(transparent)]
pub(crate) struct Properties<T>(*const T);

/// A copy of one, with its terminator. Empty if it was null.
pub(crate) struct PropertyList<T>(pub(crate) Vec<T>);

impl<T: Copy + Default + PartialEq> Properties<T> {
    pub(crate) const NULL: Properties<T> = Properties(std::ptr::null());

    /// # Safety
    ///
    /// The application passed it as a property list.
    pub(crate) unsafe fn from_c(list: *mut c_void) -> Properties<T> {
        Properties(list.cast())
    }

    /// Reads pairs of a name and a value, refusing with `code` a name that is unknown or comes twice.
    pub(crate) fn pairs(&self, known: &[T], code: cl_int) -> ApiResult<PropertyList<T>> {
        let mut list = PropertyList(Vec::new());
        while !self.0.is_null() {
            // SAFETY: the list goes on until its terminator.
            let name = unsafe { self.word(list.0.len()) };
            if name == T::default() {
                list.0.push(name);
                break;
            }
            require(known.contains(&name), code, "a property is not supported")?;
            require(list.get(name).is_none(), code, "a property is given twice")?;
            // SAFETY: a name has a value.
            list.0.extend([name, unsafe { self.word(list.0.len() + 1) }]);
        }
        Ok(list)
    }

    pub(crate) fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// # Safety
    ///
    /// The list is there, and does not end before this word.
    pub(crate) unsafe fn word(&self, index: usize) -> T {
        // SAFETY: as above.
        unsafe { self.0.add(index).read_unaligned() }
    }
}

impl<T: Copy + PartialEq> PropertyList<T> {
    pub(crate) fn get(&self, name: T) -> Option<T> {
        property(&self.0, name)
    }
}

/// The value of a property in a list that has been read.
pub(crate) fn property<T: Copy + PartialEq>(list: &[T], name: T) -> Option<T> {
    list.chunks_exact(2).find(|pair| pair[0] == name).map(|pair| pair[1])
}

/// The application's memory. It must keep the part that the same call names valid until the command is complete.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub(crate) struct HostPointer(usize, PhantomData<*mut u8>);

impl HostPointer {
    pub(crate) fn address(self) -> usize {
        self.0
    }

    pub(crate) fn is_null(self) -> bool {
        self.0 == 0
    }

    /// The box that the call names, which starts `offset` bytes on.
    pub(crate) fn place(self, offset: usize, pitches: [usize; 2]) -> ApiResult<Place> {
        require(!self.is_null(), CL_INVALID_VALUE, "the host pointer is NULL")?;
        // SAFETY: the application promises it, as above.
        Ok(unsafe { Place::new(Pitched { address: self.0.wrapping_add(offset), pitches }, None) })
    }

    pub(crate) fn linear(self) -> ApiResult<Place> {
        self.place(0, [0; 2])
    }
}

/// What the application wants its callback to be given.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub(crate) struct UserData(usize);

impl UserData {
    pub(crate) fn require_callback(self, has_callback: bool) -> ApiResult<()> {
        require(has_callback || self.0 == 0, CL_INVALID_VALUE, "there is user data but no callback")
    }
}
